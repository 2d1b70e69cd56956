/* A fair lock for any number of processes and threads on several hosts. Those of one host take
 * turns in memory of their own, and only the one whose turn it is asks the other hosts, so the cost
 * grows with hosts and not with processes.
 *
 * Hosts that are coherent with each other count as one: their turns lie in the pool. */
#ifndef CXLMPI_MUTEX_H
#define CXLMPI_MUTEX_H

#include "coherence/lock.h"

#include <atomic_ops.h>

/* A ticket lock, in memory on which atomic instructions work for all its users. Starts as zeros. */
typedef struct {
    _Alignas(COH_LINE) AO_t next;
    AO_t serving;
} coh_turns;

static inline void coh_turns_wait(coh_turns *turns, coh_progress progress)
{
    AO_t mine = AO_fetch_and_add1_full(&turns->next);
    while (AO_load_acquire(&turns->serving) != mine)
        progress.call(progress.context);
}

static inline void coh_turns_pass(coh_turns *turns)
{
    AO_store_release(&turns->serving, turns->serving + 1);
}

/* Like coh_lock, it orders nothing but itself. */
typedef struct {
    coh_turns *turns;
    coh_lock between_hosts;
} coh_mutex;

/* The second half of coh_mutex_take(), for a caller that has waited for its turn. */
static inline void coh_mutex_ask_hosts(const coh_mutex *mutex, coh_progress progress)
{
    if (mutex->between_hosts.hosts > 1)
        coh_lock_take(&mutex->between_hosts, progress);
}

static inline void coh_mutex_take(const coh_mutex *mutex, coh_progress progress)
{
    coh_turns_wait(mutex->turns, progress);
    coh_mutex_ask_hosts(mutex, progress);
}

/* For the holder. If it is the same as at an earlier hold, no other host has had the lock between.
 */
static inline uint64_t coh_mutex_history(const coh_mutex *mutex)
{
    const coh_lock *lock = &mutex->between_hosts;
    uint64_t steps = 0;
    for (size_t host = 0; host < lock->hosts; host++)
        steps += host == lock->host ? 0 : coh_load_flag(&lock->lines[host].step);
    return steps;
}

/* Other hosts have this one's earlier write-backs when it returns. */
static inline void coh_mutex_release(const coh_mutex *mutex)
{
    if (mutex->between_hosts.hosts > 1)
        coh_lock_release(&mutex->between_hosts);
    coh_turns_pass(mutex->turns);
}

#endif
