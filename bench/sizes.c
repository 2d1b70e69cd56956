/* Latency and bandwidth between two ranks at each power of two from 1 B to 8 MiB, for the plots.
 * The traffic is the yardstick's, in shorter rounds. The rows are latency_BYTES and
 * bandwidth_BYTES. */
#include "bench/support/measure.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_SIZE = 8 << 20, MAX_BURST = 64, BURST_BYTES = 4 << 20 };

static const double ROUND_SECONDS = 0.002;

typedef struct {
    unsigned char *out, *in;
    int size, burst, peer;
    unsigned char stamp; /* advances alike on both ranks */
} traffic;

static unsigned char *stamped(const traffic *t, int index)
{
    unsigned char *message = t->out + (size_t) index * (size_t) t->size;
    message[0] = message[t->size - 1] = t->stamp;
    return message;
}

static void check(const traffic *t, int index)
{
    const unsigned char *message = t->in + (size_t) index * (size_t) t->size;
    bench_expect(message[0] == t->stamp && message[t->size - 1] == t->stamp, "a fresh message");
}

static void ping_pong(void *context, long steps)
{
    for (traffic *t = context; steps--; t->stamp++) {
        if (t->peer == 1)
            MPI_Send(stamped(t, 0), t->size, MPI_BYTE, t->peer, 0, MPI_COMM_WORLD);
        MPI_Recv(t->in, t->size, MPI_BYTE, t->peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (t->peer == 0)
            MPI_Send(stamped(t, 0), t->size, MPI_BYTE, t->peer, 0, MPI_COMM_WORLD);
        check(t, 0);
    }
}

static void send_bursts(void *context, long steps)
{
    MPI_Request requests[MAX_BURST];
    MPI_Status statuses[MAX_BURST];
    for (traffic *t = context; steps--; t->stamp++) {
        for (int m = 0; m < t->burst; m++)
            MPI_Isend(stamped(t, m), t->size, MPI_BYTE, t->peer, 0, MPI_COMM_WORLD, &requests[m]);
        MPI_Waitall(t->burst, requests, statuses);
        MPI_Recv(NULL, 0, MPI_BYTE, t->peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void receive_bursts(void *context, long steps)
{
    MPI_Request requests[MAX_BURST];
    MPI_Status statuses[MAX_BURST];
    for (traffic *t = context; steps--; t->stamp++) {
        for (int m = 0; m < t->burst; m++)
            MPI_Irecv(t->in + (size_t) m * (size_t) t->size, t->size, MPI_BYTE, t->peer, 0,
                      MPI_COMM_WORLD, &requests[m]);
        MPI_Waitall(t->burst, requests, statuses);
        for (int m = 0; m < t->burst; m++)
            check(t, m);
        MPI_Send(NULL, 0, MPI_BYTE, t->peer, 1, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    char name[32];
    bench_start(argc, argv);
    bench_expect(bench_ranks() == 2, "a job of two ranks");
    traffic t = { bench_allocate(MAX_SIZE), bench_allocate(MAX_SIZE), .peer = 1 - bench_rank() };
    void (*bursts)(void *, long) = bench_rank() == 0 ? send_bursts : receive_bursts;
    for (t.size = 1; t.size <= MAX_SIZE; t.size *= 2) {
        t.burst = t.size > BURST_BYTES ? 1 : BURST_BYTES / t.size;
        t.burst = t.burst > MAX_BURST ? MAX_BURST : t.burst;
        snprintf(name, sizeof name, "latency_%d", t.size);
        if (bench_wanted(name))
            bench_print(name, bench_time(ping_pong, &t, ROUND_SECONDS) / 2, "us");
        snprintf(name, sizeof name, "bandwidth_%d", t.size);
        if (bench_wanted(name))
            bench_print(name, t.burst * t.size / bench_time(bursts, &t, ROUND_SECONDS), "MB/s");
    }
    free(t.out);
    free(t.in);
    return bench_finish();
}
