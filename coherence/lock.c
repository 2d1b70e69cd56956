#include "coherence/lock.h"

#include <assert.h>

static_assert(sizeof(coh_lock_line) == COH_LINE, "each host writes a line of its own");

/* A host that finds all others idle stays CHOOSING while it holds the lock: the bakery lets nobody
 * pass a host in that phase. */
enum { IDLE, CHOOSING, WAITING, PHASES = 4 };

static uint64_t phase_of(const coh_lock_line *line)
{
    return coh_load_flag(&line->step) % PHASES;
}

bool coh_lock_wanted(const coh_lock_line *line)
{
    return phase_of(line) != IDLE;
}

/* The full fence keeps the loads that follow behind this store; it pairs with the same fence on the
 * other hosts, so that of two hosts at least one sees the other. */
static void advance(const coh_lock *lock, uint64_t step)
{
    coh_post_flag(lock->view, &lock->lines[lock->host].step, step);
    coh_full_fence(lock->view);
}

static uint64_t next_attempt(const coh_lock *lock)
{
    return (lock->lines[lock->host].step / PHASES + 1) * PHASES;
}

static void acquire_others(const coh_lock *lock)
{
    coh_invalidate(lock->view, lock->lines, lock->host * COH_LINE);
    coh_invalidate(lock->view, lock->lines + lock->host + 1,
                   (lock->hosts - lock->host - 1) * COH_LINE);
    coh_load_fence(lock->view);
}

bool coh_lock_request(const coh_lock *lock)
{
    coh_lock_line *mine = &lock->lines[lock->host];
    uint64_t attempt = next_attempt(lock), highest = mine->ticket;
    bool alone = true;
    advance(lock, attempt + CHOOSING);
    acquire_others(lock);
    for (size_t host = 0; host < lock->hosts; host++) {
        if (host == lock->host || !coh_lock_wanted(&lock->lines[host]))
            continue;
        uint64_t ticket = coh_load_flag(&lock->lines[host].ticket);
        highest = ticket > highest ? ticket : highest;
        alone = false;
    }
    if (!alone) {
        __atomic_store_n(&mine->ticket, highest + 1, __ATOMIC_RELAXED);
        advance(lock, attempt + WAITING);
    }
    return alone;
}

bool coh_lock_granted(const coh_lock *lock, size_t *blocker)
{
    uint64_t lowest = lock->lines[lock->host].ticket;
    *blocker = lock->host;
    acquire_others(lock);
    for (size_t host = 0; host < lock->hosts; host++) {
        uint64_t phase = host == lock->host ? IDLE : phase_of(&lock->lines[host]);
        if (phase == IDLE)
            continue;
        uint64_t ticket = phase == WAITING ? coh_load_flag(&lock->lines[host].ticket) : 0;
        if (ticket < lowest || (ticket == lowest && host < *blocker)) {
            lowest = ticket;
            *blocker = host;
        }
    }
    return *blocker == lock->host;
}

void coh_lock_take(const coh_lock *lock, coh_progress progress)
{
    size_t blocker;
    if (!coh_lock_request(lock))
        while (!coh_lock_granted(lock, &blocker))
            progress.call(progress.context);
}

void coh_lock_release(const coh_lock *lock)
{
    coh_post_flag(lock->view, &lock->lines[lock->host].step, next_attempt(lock) + IDLE);
    coh_store_fence(lock->view);
}
