#include "coherence/rwlock.h"

#include <assert.h>

static_assert(sizeof(coh_claim_line) == COH_LINE, "each host writes a line of its own");

static coh_claim_line *mine(const coh_claims *claims)
{
    return &claims->lines[claims->host];
}

/* The write-back is a step of its own, because the next atomic instruction would wait for it. */
static void count(const coh_claims *claims, uint64_t *counter, coh_progress progress)
{
    if (claims->view->mode == COH_HARDWARE) {
        AO_fetch_and_add1_full(counter);
        return;
    }
    coh_turns_wait(claims->turns, progress);
    AO_store_release(counter, *counter + 1);
    coh_turns_pass(claims->turns);
}

/* Read in this order, the two are equal only if at some moment no claim stood. */
static bool stands(const coh_tally *tally)
{
    uint64_t ended = coh_load_flag(&tally->ended);
    return coh_load_flag(&tally->made) != ended;
}

static bool claimed(const coh_claims *claims, bool by_writers)
{
    bool found = false;
    for (const coh_claim_line *line = claims->lines; line < claims->lines + claims->hosts; line++)
        found |= stands(by_writers ? &line->writers : &line->readers);
    return found;
}

/* The fence keeps the look for writers behind the claim, as the atomic instruction does on a
 * coherent pool. It pairs with the one in a writer's request for the queue. */
static void claim_share(const coh_claims *claims, coh_progress progress)
{
    count(claims, &mine(claims)->readers.made, progress);
    coh_write_back(claims->view, mine(claims), COH_LINE);
    coh_load_fence(claims->view);
}

void coh_claims_end_share(const coh_claims *claims, coh_progress progress)
{
    count(claims, &mine(claims)->readers.ended, progress);
    coh_publish(claims->view, mine(claims), COH_LINE);
}

bool coh_claims_try_share(const coh_claims *claims, coh_progress progress)
{
    claim_share(claims, progress);
    coh_acquire(claims->view, claims->lines, claims->hosts * COH_LINE);
    if (!claimed(claims, true))
        return true;
    coh_claims_end_share(claims, progress);
    return false;
}

void coh_rwlock_take_shared(const coh_rwlock *lock, coh_progress progress)
{
    if (coh_claims_try_share(&lock->own, progress))
        return;
    coh_mutex_take(&lock->queue, progress);
    claim_share(&lock->own, progress);
    coh_mutex_release(&lock->queue);
}

static void count_writer(const coh_rwlock *lock, bool ended, coh_progress progress)
{
    coh_tally *own = &mine(&lock->own)->writers, *family = &mine(&lock->family)->writers;
    count(&lock->own, ended ? &own->ended : &own->made, progress);
    count(&lock->family, ended ? &family->ended : &family->made, progress);
    coh_write_back(lock->own.view, own, sizeof *own);
    coh_write_back(lock->own.view, family, sizeof *family);
}

static bool has_readers(const coh_rwlock *lock)
{
    coh_invalidate(lock->own.view, lock->own.lines, lock->own.hosts * COH_LINE);
    coh_acquire(lock->own.view, lock->family.lines, lock->family.hosts * COH_LINE);
    return claimed(&lock->own, false) || claimed(&lock->family, false);
}

/* The claims travel with the request to the other hosts, in one trip. */
void coh_rwlock_take_exclusive(const coh_rwlock *lock, coh_progress progress)
{
    coh_turns_wait(lock->queue.turns, progress);
    count_writer(lock, false, progress);
    coh_mutex_ask_hosts(&lock->queue, progress);
    while (has_readers(lock))
        progress.call(progress.context);
}

void coh_rwlock_release_exclusive(const coh_rwlock *lock, coh_progress progress)
{
    count_writer(lock, true, progress);
    coh_mutex_release(&lock->queue);
}
