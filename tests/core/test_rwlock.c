/* A reader and a writer on two hosts ask for a lock at the same moment, many times over. */
#include "coherence/rwlock.h"
#include "tests/core/support/hosts.h"

enum { READER, WRITER, HOSTS };
enum { ROUNDS = 6000, STAY = 12 };

typedef struct {
    coh_lock_line queue[HOSTS];
    coh_claim_line own[HOSTS], family[HOSTS];
} lines;

typedef struct {
    coh_turns turns[HOSTS][3];
    test_memory memory;
    test_view views[HOSTS];
    coh_rwlock locks[HOSTS];
    bool whole_family;
    unsigned inside, shares;
} duel;

static const coh_progress YIELD = { test_yield, NULL };

static void stay_alone(duel *d)
{
    assert_int_equal(d->inside++, 0);
    for (unsigned i = 0; i < STAY; i++)
        test_yield(NULL);
    d->inside--;
}

static void ask(void *context, size_t host)
{
    duel *d = context;
    const coh_rwlock *lock = &d->locks[host];
    const coh_claims *claims = d->whole_family ? &lock->family : &lock->own;
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (host == WRITER) {
            coh_rwlock_take_exclusive(lock, YIELD);
            stay_alone(d);
            coh_rwlock_release_exclusive(lock, YIELD);
        } else if (coh_claims_try_share(claims, YIELD)) {
            d->shares++;
            stay_alone(d);
            coh_claims_end_share(claims, YIELD);
        }
        for (size_t pause = (round * 7 + host * 5) % (2 * STAY + 1); pause > 0; pause--)
            test_yield(NULL);
    }
}

static void fight(bool whole_family)
{
    duel d = { .whole_family = whole_family };
    test_memory_create(&d.memory, 4096, 1);
    for (unsigned host = 0; host < HOSTS; host++) {
        test_view_open(&d.views[host], &d.memory, COH_STRICT, host);
        const coh_view *view = &d.views[host].view;
        lines *at = (lines *) view->base;
        coh_turns *turns = d.turns[host];
        d.locks[host] = (coh_rwlock){ { &turns[0], { view, at->queue, HOSTS, host } },
                                      { view, at->own, &turns[1], HOSTS, host },
                                      { view, at->family, &turns[2], HOSTS, host } };
    }
    test_run_tasks(HOSTS, ask, &d, 1);
    assert_in_range(d.shares, ROUNDS / 20, ROUNDS - ROUNDS / 20);
    for (unsigned host = 0; host < HOSTS; host++)
        test_view_close(&d.views[host]);
    test_memory_destroy(&d.memory);
}

static void a_writer_excludes_a_reader_of_its_lock_in_strict(void **state)
{
    (void) state;
    fight(false);
}

static void a_writer_excludes_a_reader_of_its_family_in_strict(void **state)
{
    (void) state;
    fight(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_excludes_a_reader_of_its_lock_in_strict),
        cmocka_unit_test(a_writer_excludes_a_reader_of_its_family_in_strict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
