/* The last rank stalls again and again inside MPI_Finalize, as on a busy host, so the others are
 * done with their connections before it. */
#include "tests/mpi/support/messages.h"

#include <signal.h>
#include <sys/time.h>

/* Runs for only a moment between stalls. */
static void stall(int number)
{
    static int stalls;
    (void) number;
    sleep_ms(20);
    if (++stalls < 30)
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 50 }, NULL);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    for (int rank = 0; rank < world_size; rank++)
        if (rank != world_rank)
            notify(rank);
    for (int rank = 0; rank < world_size; rank++)
        if (rank != world_rank)
            await_notice(rank);
    if (world_rank == world_size - 1) {
        sigaction(SIGALRM, &(struct sigaction){ .sa_handler = stall, .sa_flags = SA_RESTART },
                  NULL);
        raise(SIGALRM);
    }
    MPI_Finalize();
    return 0;
}
