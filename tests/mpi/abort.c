/* Rank 0 aborts the job, while the others wait for it. */
#include "tests/mpi/support/messages.h"

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    if (world_rank == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    await_notice(0);
    return 0;
}
