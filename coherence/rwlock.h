/* Fair reader-writer locks between hosts, in families whose locks can all be shared at once.
 *
 * Each side first shows its claim and then looks for the other's, so of a reader and a writer at
 * least one sees the other. The reader gives way: it withdraws, and queues at the mutex at which
 * writers queue too. Without writers, readers never wait for each other.
 *
 * As for coh_mutex, coherent hosts count as one, and the locks order nothing but themselves. */
#ifndef CXLMPI_RWLOCK_H
#define CXLMPI_RWLOCK_H

#include "coherence/mutex.h"

/* Some claim stands while the two differ. */
typedef struct {
    uint64_t made, ended;
} coh_tally;

/* Written by one host only. Starts as zeros, which that host acquires before the first use. */
typedef struct {
    coh_tally readers, writers;
    uint64_t unused[4];
} coh_claim_line;

typedef struct {
    const coh_view *view;
    coh_claim_line *lines; /* one for each host, in the pool */
    coh_turns *turns;      /* guards this host's line */
    size_t hosts;
    size_t host; /* this one */
} coh_claims;

typedef struct {
    coh_mutex queue; /* a writer keeps it until it is done */
    coh_claims own;
    coh_claims family; /* the same for all locks of a family */
} coh_rwlock;

void coh_rwlock_take_shared(const coh_rwlock *lock, coh_progress progress);
void coh_rwlock_take_exclusive(const coh_rwlock *lock, coh_progress progress);
void coh_rwlock_release_exclusive(const coh_rwlock *lock, coh_progress progress);

/* Takes a share of one lock or of a whole family in one write and one read, unless a writer holds
 * or wants any of it. */
bool coh_claims_try_share(const coh_claims *claims, coh_progress progress);

/* Gives up a share: of a family, or of a lock through its `own` claims. */
void coh_claims_end_share(const coh_claims *claims, coh_progress progress);

#endif
