/* The hosts of `cxlmpi check` find each other, in space of which each has stale lines. */
#include "cli/check.h"
#include "tests/core/support/pool_scene.h"

enum { HOSTS = 3, SEEDS = 6 };

typedef struct {
    pool_scene scene;
    check_meeting meetings[HOSTS];
} party;

static void meet(void *context, size_t host)
{
    party *p = context;
    dax_pool *pool = p->scene.pools[host];
    check_meeting *meeting = &p->meetings[host];
    cause why;
    *meeting = (check_meeting){ .pool = pool,
                                .view = *dax_view(pool),
                                .quorum = { .weight = 1, .total = HOSTS, .seconds = 600 } };
    test_expect(check_meet(meeting, &p->scene.options[host].host, &why), &why);
}

static void all_hosts_read_the_same_cards_in_strict(void **state)
{
    (void) state;
    static party p;
    cause why;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        scene_open(&p.scene, COH_STRICT, seed, NULL);
        test_run_tasks(HOSTS, meet, &p, seed);
        for (size_t host = 0; host < HOSTS; host++) {
            check_meeting *meeting = &p.meetings[host];
            assert_int_equal(meeting->hosts, HOSTS);
            assert_string_equal(meeting->names[meeting->probe.host],
                                p.scene.options[host].host.name);
            assert_memory_equal(meeting->names, p.meetings[0].names, sizeof meeting->names);
            test_expect(check_leave(meeting, &why), &why);
        }
        scene_expect_empty(&p.scene);
        scene_close(&p.scene);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_hosts_read_the_same_cards_in_strict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
