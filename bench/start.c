/* The time of MPI_Init at the slowest rank. */
#include "bench/support/measure.h"

#include <time.h>

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    double mine = milliseconds(), slowest;
    bench_start(argc, argv);
    mine = milliseconds() - mine;
    MPI_Allreduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (bench_wanted("init"))
        bench_print("init", slowest, "ms");
    return bench_finish();
}
