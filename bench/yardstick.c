/*
 * One MPI program for every library under comparison. Run it on two hosts:
 *
 *   yardstick [NAME...]      all measurements, or those whose names start with a NAME
 *
 * The first and the last rank are measured; any others sleep, so that a job with several ranks a
 * host can be timed on two cores. Prints "name value unit" rows, each the median of five rounds.
 *
 * Each message carries a fresh stamp at both ends, which its receiver checks. That catches a lost
 * or stale message, but it is no test of flushes or locks: a build's figures count only if the
 * same build also gets through this program, and its tests, in strict mode.
 */
#define _DEFAULT_SOURCE
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 5, MAX_BURST = 64, MAX_SIZE = 1 << 20, BUFFER = 4 * MAX_SIZE };

static const double ROUND_SECONDS = 0.04;
static MPI_Comm pair;
static MPI_Win window;
static int rank, peer;
static char *out, *in;
static long serial; /* advances alike on both ranks */

static void expect(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "yardstick: rank %d: wrong data in %s\n", rank, what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void stamp(char *message, int size, long value)
{
    memcpy(message, &value, sizeof value);
    memcpy(message + size - sizeof value, &value, sizeof value);
}

static bool stamped(const char *message, int size, long value)
{
    return !memcmp(message, &value, sizeof value) &&
           !memcmp(message + size - sizeof value, &value, sizeof value);
}

static int burst_of(int size)
{
    return size * MAX_BURST > BUFFER ? BUFFER / size : MAX_BURST;
}

static void ping_pong(int size, long steps)
{
    while (steps--) {
        stamp(out, size, ++serial);
        if (rank == 0)
            MPI_Send(out, size, MPI_BYTE, peer, 0, pair);
        MPI_Recv(in, size, MPI_BYTE, peer, 0, pair, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(out, size, MPI_BYTE, peer, 0, pair);
        expect(stamped(in, size, serial), "ping-pong");
    }
}

static void stream(int size, long steps)
{
    MPI_Request requests[MAX_BURST];
    MPI_Status statuses[MAX_BURST];
    int burst = burst_of(size);
    for (; steps--; serial += burst) {
        for (int m = 0; m < burst; m++)
            if (rank == 0) {
                stamp(out + m * size, size, serial + m);
                MPI_Isend(out + m * size, size, MPI_BYTE, peer, 0, pair, &requests[m]);
            } else {
                MPI_Irecv(in + m * size, size, MPI_BYTE, peer, 0, pair, &requests[m]);
            }
        MPI_Waitall(burst, requests, statuses);
        if (rank == 0) {
            MPI_Recv(NULL, 0, MPI_BYTE, peer, 1, pair, MPI_STATUS_IGNORE);
        } else {
            for (int m = 0; m < burst; m++)
                expect(stamped(in + m * size, size, serial + m), "stream");
            MPI_Send(NULL, 0, MPI_BYTE, peer, 1, pair);
        }
    }
}

static void read_back(int size)
{
    stamp(in, size, -1);
    MPI_Get(in, size, MPI_BYTE, peer, 0, size, MPI_BYTE, window);
    MPI_Win_flush(peer, window);
    expect(stamped(in, size, serial), "put and get");
}

static void put(int size, long steps)
{
    while (steps--) {
        stamp(out, size, ++serial);
        if (rank == 0) {
            MPI_Put(out, size, MPI_BYTE, peer, 0, size, MPI_BYTE, window);
            MPI_Win_flush(peer, window);
        }
    }
    if (rank == 0)
        read_back(size);
}

static void get(int size, long steps)
{
    put(size, 1);
    while (rank == 0 && steps--)
        read_back(size);
}

static void fetch_add(int size, long steps)
{
    static long added;
    long one = 1, seen;
    while (rank == 0 && steps--) {
        MPI_Fetch_and_op(&one, &seen, MPI_LONG, peer, MAX_SIZE, MPI_SUM, window);
        MPI_Win_flush(peer, window);
        expect(size == sizeof seen && seen == added++, "fetch-and-add");
    }
}

static void barrier(int size, long steps)
{
    (void) size;
    while (steps--)
        MPI_Barrier(pair);
}

static void allreduce(int size, long steps)
{
    double *mine = (double *) out, *sum = (double *) in;
    int count = size / (int) sizeof *mine;
    memset(mine, 0, (size_t) size);
    while (steps--) {
        double value = (double) ++serial;
        mine[0] = mine[count - 1] = value * (rank + 1);
        MPI_Allreduce(mine, sum, count, MPI_DOUBLE, MPI_SUM, pair);
        expect(sum[0] == 3 * value && sum[count - 1] == 3 * value, "allreduce");
    }
}

typedef enum { HALF_TRIP, PER_STEP, BURST_BYTES, BURST_MESSAGES, STEP_BYTES } figure;

typedef struct {
    const char *name;
    void (*run)(int size, long steps);
    int size;
    figure figure;
} measurement;

static const measurement measurements[] = {
    { "latency_8B", ping_pong, 8, HALF_TRIP },
    { "latency_1K", ping_pong, 1 << 10, HALF_TRIP },
    { "latency_16K", ping_pong, 16 << 10, HALF_TRIP },
    { "rate_8B", stream, 8, BURST_MESSAGES },
    { "bandwidth_16K", stream, 16 << 10, BURST_BYTES },
    { "bandwidth_1M", stream, MAX_SIZE, BURST_BYTES },
    { "put_8B", put, 8, PER_STEP },
    { "get_8B", get, 8, PER_STEP },
    { "put_1M", put, MAX_SIZE, STEP_BYTES },
    { "fetch_add", fetch_add, sizeof(long), PER_STEP },
    { "barrier", barrier, 0, PER_STEP },
    { "allreduce_8B", allreduce, 8, PER_STEP },
    { "allreduce_1M", allreduce, MAX_SIZE, PER_STEP },
    { 0 },
};

/* Rank 0's time for `steps` steps, known to both ranks. */
static double timed(const measurement *m, long steps)
{
    MPI_Barrier(pair);
    double seconds = MPI_Wtime();
    m->run(m->size, steps);
    seconds = MPI_Wtime() - seconds;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, pair);
    return seconds;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *) a > *(const double *) b) -
           (*(const double *) a < *(const double *) b);
}

static void measure(const measurement *m)
{
    long steps = 1;
    /* Asked twice, so that one stall does not end the calibration. */
    /* NOLINTNEXTLINE(misc-redundant-expression) */
    while (timed(m, steps) < ROUND_SECONDS || timed(m, steps) < ROUND_SECONDS)
        steps *= 2;
    double rounds[ROUNDS];
    for (int r = 0; r < ROUNDS; r++)
        rounds[r] = timed(m, steps) / (double) steps * 1e6;
    qsort(rounds, ROUNDS, sizeof *rounds, ascending);
    if (rank != 0)
        return;
    double us = rounds[ROUNDS / 2];
    printf("%s ", m->name);
    switch (m->figure) {
    case HALF_TRIP:
        printf("%.3f us\n", us / 2);
        break;
    case PER_STEP:
        printf("%.3f us\n", us);
        break;
    case BURST_BYTES:
        printf("%.0f MB/s\n", burst_of(m->size) * m->size / us);
        break;
    case BURST_MESSAGES:
        printf("%.3f M/s\n", burst_of(m->size) / us);
        break;
    case STEP_BYTES:
        printf("%.0f MB/s\n", m->size / us);
        break;
    }
    fflush(stdout);
}

static bool wanted(const char *name, char **names)
{
    for (char **n = names; *n; n++)
        if (strncmp(name, *n, strlen(*n)) == 0)
            return true;
    return !*names;
}

/* Returns how many measurements the names chose. */
static int measure_all(char **names)
{
    long *base;
    int chosen = 0;
    MPI_Comm_rank(pair, &rank);
    peer = 1 - rank;
    out = memset(aligned_alloc(4096, BUFFER), 0, BUFFER);
    in = memset(aligned_alloc(4096, BUFFER), 0, BUFFER);
    MPI_Win_allocate(MAX_SIZE + 4096, 1, MPI_INFO_NULL, pair, &base, &window);
    MPI_Win_lock_all(0, window);
    base[MAX_SIZE / sizeof *base] = 0;
    MPI_Win_sync(window);
    for (const measurement *m = measurements; m->name; m++)
        if (wanted(m->name, names)) {
            measure(m);
            chosen++;
        }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Comm_free(&pair);
    return chosen;
}

int main(int argc, char **argv)
{
    int me, ranks, done = 0;
    MPI_Request end;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool measured = me == 0 || me == ranks - 1;
    MPI_Comm_split(MPI_COMM_WORLD, measured ? 0 : MPI_UNDEFINED, me, &pair);
    if (ranks < 2 || (measured && measure_all(argv + 1) == 0)) {
        fputs("yardstick: it needs two ranks or more, and names such as latency_8B\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Ibarrier(MPI_COMM_WORLD, &end);
    while (MPI_Test(&end, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        usleep(20000);
    /* Leave together: MPICH 4.0 over UCX's TCP hangs when one rank finalizes late. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
