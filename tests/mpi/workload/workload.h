/* A random mix of messages, collectives and windows, in which every byte is checked. All ranks of a
 * communicator draw the same numbers, so each knows what the others do. */
#ifndef CXLMPI_TEST_WORKLOAD_H
#define CXLMPI_TEST_WORKLOAD_H

#include "tests/mpi/support/messages.h"

typedef struct {
    MPI_Comm comm;
    int rank, size;
    uint64_t random;
} team;

static inline int draw(team *t, int choices)
{
    return (int) (next_random(&t->random) % choices);
}

/* Messages between random ranks, which stay on their way while other steps run. */
typedef struct traffic traffic;
traffic *start_traffic(team *t);
void finish_traffic(traffic *started);

void run_collective(team *t);

/* The whole life of one window. */
void run_window(team *t);

#endif
