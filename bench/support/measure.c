#include "bench/support/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5, PAGE = 4096 };

static const char *program;
static char **names;
static bool chose_a_row;
static int rank, ranks;

void bench_start(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    program = argv[0];
    names = argv + 1;
}

int bench_finish(void)
{
    /* Leave together: MPICH 4.0 over UCX's TCP hangs when one rank finalizes late. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (chose_a_row || !*names)
        return 0;
    if (rank == 0)
        fprintf(stderr, "%s: no row's name starts with %s\n", program, *names);
    return 2;
}

int bench_rank(void)
{
    return rank;
}

int bench_ranks(void)
{
    return ranks;
}

bool bench_wanted(const char *name)
{
    bool wanted = !*names;
    for (char **start = names; *start; start++)
        wanted |= strncmp(name, *start, strlen(*start)) == 0;
    chose_a_row |= wanted;
    return wanted;
}

void bench_print(const char *name, double value, const char *unit)
{
    if (rank == 0) {
        printf("%s %.6g %s\n", name, value, unit);
        fflush(stdout);
    }
}

void bench_expect(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s: rank %d expected %s\n", program, rank, what);
        MPI_Abort(MPI_COMM_WORLD, 1);
        abort();
    }
}

void *bench_allocate(size_t size)
{
    size = (size / PAGE + 1) * PAGE;
    void *memory = aligned_alloc(PAGE, size);
    bench_expect(memory != NULL, "enough memory");
    return memset(memory, 0, size);
}

static double seconds_for(void (*run)(void *context, long steps), void *context, long steps)
{
    double mine, slowest;
    MPI_Barrier(MPI_COMM_WORLD);
    mine = MPI_Wtime();
    run(context, steps);
    mine = MPI_Wtime() - mine;
    MPI_Allreduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return slowest;
}

double bench_time(void (*run)(void *context, long steps), void *context, double round_seconds)
{
    double sorted[ROUNDS];
    long steps = 1;
    for (int rounds = 0; rounds < ROUNDS;) {
        double seconds = seconds_for(run, context, steps);
        /* Starting over keeps a stall from passing for a round that is long enough. */
        if (seconds < round_seconds && rounds < 2) {
            steps *= 2;
            rounds = 0;
            continue;
        }
        int place = rounds++;
        for (; place > 0 && sorted[place - 1] > seconds; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = seconds;
    }
    return sorted[ROUNDS / 2] / (double) steps * 1e6;
}
