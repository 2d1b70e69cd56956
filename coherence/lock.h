/* A lock between hosts that needs no atomic instruction: Lamport's bakery, with a fast path of one
 * write and one read. Hosts are served in the order in which they asked.
 *
 * It keeps hosts apart, not their processes: the caller lets one process of a host at a time use
 * it. It orders nothing but itself, so acquire the guarded data after taking it, and publish that
 * data before releasing it. All its state is in the pool, so one process may release it for
 * another of its host that has died. */
#ifndef CXLMPI_LOCK_H
#define CXLMPI_LOCK_H

#include "coherence/view.h"

/* Written by one host only. All zero is a host that does not want the lock. */
typedef struct {
    uint64_t unused[6];
    uint64_t ticket; /* valid while the step is a waiting one */
    uint64_t step;   /* four times the attempt, plus its phase */
} coh_lock_line;

/* Each host acquires its own line once, before the first use. */
typedef struct {
    const coh_view *view;
    coh_lock_line *lines; /* one for each host, in the pool */
    size_t hosts;
    size_t host; /* this one */
} coh_lock;

/* Asks for the lock, without waiting. True if it is held now; if not, poll coh_lock_granted(). */
bool coh_lock_request(const coh_lock *lock);

/* True once the lock is held. Otherwise `*blocker` is a host that is ahead, the holder if known. */
bool coh_lock_granted(const coh_lock *lock, size_t *blocker);

/* Both of the above, for as long as it takes. */
void coh_lock_take(const coh_lock *lock, coh_progress progress);

/* Gives up the lock, or the request for it. */
void coh_lock_release(const coh_lock *lock);

/* Whether a host holds the lock or waits for it, as of the last time that its line was acquired. */
bool coh_lock_wanted(const coh_lock_line *line);

#endif
