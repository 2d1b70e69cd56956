/* How much of a wait is free for computation, on two hosts.
 *
 * Rank 0 starts an operation, computes for a period with no MPI call, and then waits for it. Rank 1
 * is late: it starts its part half a period after rank 0, and then computes until well after the
 * period's end. What rank 0 spends in MPI, to start and to finish, is not free:
 *
 *   free = period / (period + rank 0's time in MPI)
 *
 * A library that needs rank 1 to call it again makes rank 0 wait out rank 1's computation. The rows
 * that end in _cost give the time in MPI, from which the figure for any other period follows. */
#include "bench/support/measure.h"

#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 201, MESSAGE = 256 << 10 };

static char *message;

static void compute(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        continue;
}

static void start_barrier(MPI_Request *request, char stamp)
{
    (void) stamp;
    MPI_Ibarrier(MPI_COMM_WORLD, request);
}

static void start_message(MPI_Request *request, char stamp)
{
    if (bench_rank() == 0) {
        MPI_Irecv(message, MESSAGE, MPI_CHAR, 1, 0, MPI_COMM_WORLD, request);
    } else {
        message[0] = message[MESSAGE - 1] = stamp;
        MPI_Isend(message, MESSAGE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, request);
    }
}

static double seconds_in_mpi(void (*start)(MPI_Request *, char), double period, char stamp)
{
    MPI_Request request;
    MPI_Barrier(MPI_COMM_WORLD);
    if (bench_rank() == 1)
        compute(period / 2);
    double before = MPI_Wtime();
    start(&request, stamp);
    double spent = MPI_Wtime() - before;
    compute(bench_rank() == 0 ? period : 2 * period);
    before = MPI_Wtime();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    spent += MPI_Wtime() - before;
    bench_expect(start != start_message || (message[0] == stamp && message[MESSAGE - 1] == stamp),
                 "the new message");
    return spent;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *) a > *(const double *) b) -
           (*(const double *) a < *(const double *) b);
}

static void measure(const char *name, void (*start)(MPI_Request *, char), int microseconds)
{
    char free_row[48], cost_row[48];
    double spent[TRIALS], period = microseconds * 1e-6;
    snprintf(free_row, sizeof free_row, "%s_free_of_%dus", name, microseconds);
    snprintf(cost_row, sizeof cost_row, "%s_cost", name);
    bool wants_free = bench_wanted(free_row), wants_cost = bench_wanted(cost_row);
    if (!wants_free && !wants_cost)
        return;
    for (int trial = 0; trial < TRIALS; trial++)
        spent[trial] = seconds_in_mpi(start, period, (char) (trial % 100 + 1));
    qsort(spent, TRIALS, sizeof *spent, ascending);
    bench_print(free_row, 100 * period / (period + spent[TRIALS / 2]), "%");
    bench_print(cost_row, spent[TRIALS / 2] * 1e6, "us");
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    bench_expect(bench_ranks() == 2, "two ranks");
    message = bench_allocate(MESSAGE);
    measure("ibarrier", start_barrier, 10);
    measure("receive_256K", start_message, 500);
    free(message);
    return bench_finish();
}
