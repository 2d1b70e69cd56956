#include "coherence/lock.h"
#include "tests/core/support/hosts.h"

enum { HOSTS = 4, ROUNDS = 300, COUNTER = 4096 };

typedef struct {
    test_memory memory;
    test_view views[HOSTS];
    coh_lock locks[HOSTS];
    unsigned inside;
} scene;

static void open_scene(scene *s, coh_mode mode, uint64_t seed)
{
    *s = (scene){ 0 };
    test_memory_create(&s->memory, 8192, seed);
    for (unsigned host = 0; host < HOSTS; host++) {
        test_view_open(&s->views[host], &s->memory, mode, host);
        coh_view *view = &s->views[host].view;
        s->locks[host] = (coh_lock){ view, (coh_lock_line *) view->base, HOSTS, host };
    }
}

static void close_scene(scene *s)
{
    for (unsigned host = 0; host < HOSTS; host++)
        test_view_close(&s->views[host]);
    test_memory_destroy(&s->memory);
}

static void count_up(void *context, size_t host)
{
    scene *s = context;
    const coh_view *view = &s->views[host].view;
    uint64_t *counter = (uint64_t *) (view->base + COUNTER);
    for (unsigned round = 0; round < ROUNDS; round++) {
        coh_lock_take(&s->locks[host], (coh_progress){ test_yield, NULL });
        assert_int_equal(s->inside++, 0);
        coh_acquire(view, counter, sizeof *counter);
        uint64_t seen = *counter;
        test_yield(NULL);
        *counter = seen + 1;
        coh_publish(view, counter, sizeof *counter);
        s->inside--;
        coh_lock_release(&s->locks[host]);
        /* Pauses of many lengths bring both the fast path and queues. */
        for (size_t pause = (round * 7 + host * 13) % 90; round % 64 < 48 && pause > 0; pause--)
            test_yield(NULL);
    }
}

static void keeps_hosts_apart(void **state)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        scene s;
        open_scene(&s, test_mode(state), seed);
        test_run_tasks(HOSTS, count_up, &s, seed);
        assert_int_equal(*(uint64_t *) ((char *) s.views[0].device + COUNTER), HOSTS * ROUNDS);
        close_scene(&s);
    }
}

static void serves_hosts_in_order(void **state)
{
    static const size_t order[HOSTS] = { 2, 3, 0, 1 };
    scene s;
    size_t blocker;
    open_scene(&s, test_mode(state), 1);
    for (size_t i = 0; i < HOSTS; i++)
        assert_int_equal(coh_lock_request(&s.locks[order[i]]), i == 0);
    for (size_t turn = 0; turn < 50 * (size_t) HOSTS; turn++) {
        const coh_lock *holder = &s.locks[order[turn % HOSTS]];
        for (size_t i = 1; i < HOSTS; i++) {
            assert_false(coh_lock_granted(&s.locks[order[(turn + i) % HOSTS]], &blocker));
            assert_int_equal(blocker, holder->host);
        }
        coh_lock_release(holder);
        assert_true(coh_lock_granted(&s.locks[order[(turn + 1) % HOSTS]], &blocker));
        assert_false(coh_lock_request(holder));
    }
    close_scene(&s);
}

static void takes_one_write_and_one_read_when_free(void **state)
{
    (void) state;
    scene s;
    open_scene(&s, COH_STRICT, 1);
    assert_true(coh_lock_request(&s.locks[1]));
    coh_counts counts = coh_strict_counts(s.views[1].view.strict);
    assert_int_equal(counts.write_trips, 1);
    assert_int_equal(counts.read_trips, 1);
    close_scene(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_ALL_MODES(keeps_hosts_apart),
        TEST_IN_ALL_MODES(serves_hosts_in_order),
        cmocka_unit_test(takes_one_write_and_one_read_when_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
