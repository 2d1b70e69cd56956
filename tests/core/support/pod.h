/* Ranks on emulated hosts, with queues between them through one or more pools. */
#ifndef CXLMPI_TEST_POD_H
#define CXLMPI_TEST_POD_H

#include "queue/queue.h"
#include "tests/core/support/hosts.h"

enum { POD_MAX_HOSTS = 16, POD_MAX_POOLS = 2 };

typedef struct {
    coh_mode mode;
    size_t hosts;
    uint32_t ranks[POD_MAX_HOSTS];
    queue_sizes sizes; /* zeros for the default */
    size_t pools;      /* zero for one */
    bool one_view;     /* a host's ranks use one view, for pods too large to map for each */
    uint64_t seed;
} pod_plan;

typedef struct pod pod;

/* Each rank numbers its messages to each peer, and checks those that arrive byte by byte. */
typedef struct {
    pod *pod;
    size_t number;
    queue_place place;
    test_view *views[POD_MAX_POOLS];
    queue *queue;
    uint32_t *sent, *received; /* for each peer */
    size_t received_in_all, waiting;
} pod_rank;

struct pod {
    pod_plan plan;
    size_t rank_count;
    pod_rank *ranks;
    queue_area area;
    test_memory memory[POD_MAX_POOLS];
    test_view *views;
    void *shared[POD_MAX_POOLS][POD_MAX_HOSTS];
};

/* The pools hold an earlier job's valid-looking slots, and every host has them cached. */
void pod_open(pod *p, pod_plan plan);
void pod_close(pod *p);

/* Returns whether the message was written whole at once. With `packed`, its payload comes through
 * a pack function that keeps to elements of 24 bytes. */
bool pod_send(pod_rank *from, size_t to, size_t header_size, size_t size, bool packed);

/* Returns the frames moved. */
int pod_poll(pod_rank *rank);

/* Polls the two until the receiver has all that the sender sent it. */
void pod_deliver(pod_rank *from, pod_rank *to);

coh_counts pod_counts(const pod_rank *rank);

#endif
