/* What the MPI programs of bench/ share. Each takes the names of rows, or their beginnings, as its
 * arguments, and prints "name value unit" rows. */
#ifndef CXLMPI_BENCH_MEASURE_H
#define CXLMPI_BENCH_MEASURE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* MPI_Init. The arguments choose the rows; none chooses all. */
void bench_start(int argc, char **argv);

/* MPI_Finalize. Returns the exit status, which is not 0 if the arguments chose no row. */
int bench_finish(void);

/* Of MPI_COMM_WORLD. */
int bench_rank(void);
int bench_ranks(void);

bool bench_wanted(const char *name);

/* Rank 0 prints the row. */
void bench_print(const char *name, double value, const char *unit);

/* Ends the job unless the condition holds. */
void bench_expect(bool holds, const char *what);

/* Zeroed memory on a page boundary, for free(). */
void *bench_allocate(size_t size);

/* Microseconds for one step, at the slowest rank: the median of five rounds that each last at least
 * `round_seconds`. All ranks call it, run the same number of steps, and get the same result. */
double bench_time(void (*run)(void *context, long steps), void *context, double round_seconds);

#endif
