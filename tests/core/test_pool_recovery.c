/* Who may free what: after kill -9, a reboot or an operator's word, and never beside a live job. */
#include "dax_alloc/allocator.h"
#include "dax_alloc/reclaim.h"
#include "dax_alloc/seat.h"
#include "tests/core/support/pool_scene.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HELD = 8192, NEVER = 1 << 30 };

/* A job on hosts 1 and 2. */
static dax_job *start_job(pool_scene *s)
{
    cause why;
    dax_object object;
    dax_job *job = dax_job_create(victim_open(s, 1), &why);
    victim_check(job && dax_job_join(victim_open(s, 2), dax_job_id_of(job), &why), &why);
    victim_check(dax_object_create(job, "queues", HELD, 1, &object, &why) == DAX_ALLOCATED, &why);
    return job;
}

static void die_in_a_job(pool_scene *s, void *context)
{
    (void) context;
    start_job(s);
}

static void die_now(void *context)
{
    (void) context;
    raise(SIGKILL);
}

/* Host 1 dies with the lock, and host 2 while it waits for it. */
static void die_in_the_allocator(pool_scene *s, void *context)
{
    (void) context;
    cause why;
    victim_check(dax_allocator_enter(start_job(s)->pool, &why), &why);
    s->options[2].progress.call = die_now;
    dax_allocator_enter(victim_open(s, 2), &why);
}

static dax_liveness liveness(pool_scene *s, unsigned host)
{
    dax_snapshot *snapshot = scene_look(s, host);
    dax_liveness state = dax_job_liveness(s->pools[host], snapshot, 0);
    dax_snapshot_free(snapshot);
    return state;
}

static void expect_blocked_by(pool_scene *s, unsigned host, const char *words)
{
    cause why;
    scene_impatient(s, host);
    assert_false(dax_collect(s->pools[host], &why));
    test_expect_cause(&why, words);
}

static void each_host_lets_go_of_a_killed_job(void **state)
{
    pool_scene s;
    scene_open(&s, test_mode(state), 1, NULL);
    scene_kill(&s, NEVER, die_in_a_job, NULL);
    test_job_leave(test_job_create(s.pools[0]));
    test_job_leave(test_job_create(s.pools[1]));
    assert_int_equal(scene_used(&s, 0), HELD);
    assert_int_equal(liveness(&s, 1), DAX_UNKNOWN);
    assert_int_equal(liveness(&s, 2), DAX_DEAD);
    dax_job *next = test_job_create(s.pools[0]);
    test_job_leave(test_job_join(s.pools[2], next));
    test_job_leave(next);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void only_its_host_clears_a_dead_holders_lock(void **state)
{
    pool_scene s;
    scene_open(&s, test_mode(state), 1, NULL);
    assert_true(scene_kill(&s, NEVER, die_in_the_allocator, NULL));
    expect_blocked_by(&s, 0, "whose lock host host1 holds; run 'cxlmpi gc' there");
    expect_blocked_by(&s, 0, "host1");
    expect_blocked_by(&s, 1, "host2");
    scene_reclaim(&s, 2);
    scene_reclaim(&s, 1);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void hosts_that_rebooted_while_waiting_for_each_other_recover(void **state)
{
    pool_scene s;
    scene_open(&s, test_mode(state), 1, NULL);
    scene_kill(&s, NEVER, die_in_the_allocator, NULL);
    scene_reboot(&s, 1);
    scene_reboot(&s, 2);
    expect_blocked_by(&s, 1, "host2");
    scene_reclaim(&s, 2);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void an_operator_releases_hosts_that_are_off(void **state)
{
    pool_scene s;
    cause why;
    scene_open(&s, test_mode(state), 1, NULL);
    scene_kill(&s, NEVER, die_in_the_allocator, NULL);
    assert_false(dax_condemn(s.pools[0], "host", &why));
    test_expect_cause(&why, "no host called 'host'");
    assert_true(dax_condemn(s.pools[0], "host1", &why));
    expect_blocked_by(&s, 0, "host2");
    expect_blocked_by(&s, 1, "host1 is being released");
    assert_true(dax_condemn(s.pools[3], "host2", &why));
    test_expect(dax_collect(s.pools[3], &why), &why);
    scene_expect_empty(&s);
    test_job_leave(test_job_create(s.pools[1]));
    scene_close(&s);
}

static void a_host_that_was_released_alive_is_told(void **state)
{
    pool_scene s;
    cause why;
    dax_object object;
    scene_open(&s, test_mode(state), 1, NULL);
    dax_job *job = test_job_create(s.pools[1]);
    assert_false(dax_condemn(s.pools[0], "host1", &why));
    test_expect_cause(&why, "host1 is not off");
    scene_reboot(&s, 0); /* now it has another kernel, and cannot see host 1's processes */
    assert_true(dax_condemn(s.pools[0], "host1", &why));
    assert_true(dax_collect(s.pools[0], &why));
    assert_int_equal(dax_object_create(job, "late", 1, 1, &object, &why), DAX_FAILED);
    test_expect_cause(&why, "host1 was released");
    test_job_leave(job);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void expect_no_theft(pool_scene *s, dax_pool *other)
{
    cause why;
    dax_job *job = test_job_create(s->pools[0]);
    test_object_create(job, "queues", HELD, 1);
    dax_job *others = test_job_create(other);
    test_object_create(others, "queues", HELD, 1);
    test_expect(dax_collect(other, &why) && dax_collect(s->pools[0], &why), &why);
    assert_int_equal(scene_used(s, 1), 2 * HELD);
    assert_false(dax_condemn(s->pools[1], "host0", &why));
    test_job_leave(job);
    test_job_leave(others);
    dax_close(other);
    scene_expect_empty(s);
}

static void clones_do_not_free_each_others_space(void **state)
{
    pool_scene s;
    scene_open(&s, test_mode(state), 1, NULL);
    scene_reboot(&s, 1);
    dax_options clone = s.options[0];
    clone.host.boot[15]++; /* alike in all else, but host 0 has been seen since this one booted */
    clone.host.booted -= 10;
    s.pools[0]->options.host.booted = clone.host.booted;
    expect_no_theft(&s, test_pool_open_with(&s.memory, &clone));
    clone.host.booted = UINT32_MAX; /* booted later, on other hardware */
    clone.host.machine[0]++;
    expect_no_theft(&s, test_pool_open_with(&s.memory, &clone));
    scene_close(&s);
}

/* No two files share their memory, so the second inode is only pretended. */
static void a_container_with_its_own_inode_judges_nobody(void **state)
{
    pool_scene s;
    scene_open(&s, test_mode(state), 1, NULL);
    scene_reboot(&s, 1);
    dax_pool *container = test_pool_open_with(&s.memory, &s.options[0]);
    container->self = dax_seat_describe(&s.options[0].host, container->device.node + 1,
                                        test_mode(state) == COH_STRICT);
    container->gate.name = container->self.key;
    dax_job *job = test_job_create(container);
    dax_local_release(&job->alive); /* which is how its lock looks from outside */
    assert_int_equal(liveness(&s, 0), DAX_UNKNOWN);
    scene_reclaim(&s, 0);
    assert_true(dax_job_has_host(job, s.options[0].host.id));
    test_job_leave(job);
    expect_no_theft(&s, container);
    scene_close(&s);
}

static void the_machine_itself_cleans_up_after_its_emulated_hosts(void **state)
{
    pool_scene s;
    cause why;
    scene_open(&s, test_mode(state), 1, NULL);
    dax_job *live = test_job_create(s.pools[1]);
    test_object_create(live, "queues", 4096, 1);
    scene_kill(&s, NEVER, die_in_the_allocator, NULL);
    dax_options options = test_pool_options(&s.memory, COH_SOFTWARE, 0);
    test_expect(dax_host_identify(&options.host, NULL, &why), &why);
    dax_pool *machine = test_pool_open_with(&s.memory, &options);
    test_expect(dax_collect(machine, &why), &why);
    assert_int_equal(scene_used(&s, 0), 4096);
    dax_close(machine);
    test_job_leave(live);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void a_stopped_job_keeps_its_space(void **state)
{
    pool_scene s;
    int status;
    scene_open(&s, test_mode(state), 1, NULL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        start_job(&s);
        raise(SIGSTOP);
        _exit(1);
    }
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    assert_true(WIFSTOPPED(status));
    for (int killed = 0; killed < 2; killed++) {
        scene_reclaim(&s, 1);
        scene_reclaim(&s, 2);
        assert_int_equal(scene_used(&s, 0), killed ? 0 : HELD);
        if (!killed && kill(child, SIGKILL) == 0)
            waitpid(child, &status, 0);
    }
    scene_close(&s);
}

static void leave_a_child_behind(pool_scene *s, void *context)
{
    const int *lifeline = context;
    int started[2];
    char byte;
    start_job(s);
    victim_check(pipe(started) == 0, &(cause){ "no pipe" });
    bool is_child = fork() == 0;
    close(started[1]);
    close(lifeline[1]);
    _exit(read(is_child ? lifeline[0] : started[0], &byte, 1) != 0);
}

static void a_forked_child_does_not_keep_a_lease_alive(void **state)
{
    pool_scene s;
    int lifeline[2];
    scene_open(&s, test_mode(state), 1, NULL);
    assert_int_equal(pipe(lifeline), 0);
    scene_kill(&s, NEVER, leave_a_child_behind, lifeline);
    assert_int_equal(scene_used(&s, 0), HELD);
    scene_reclaim(&s, 1);
    scene_reclaim(&s, 2);
    scene_expect_empty(&s);
    close(lifeline[0]);
    close(lifeline[1]);
    scene_close(&s);
}

static void leave_the_parents_job(pool_scene *s, void *job)
{
    cause why;
    victim_check(dax_job_leave(job, &why), &why);
    dax_close(s->pools[0]);
}

static void a_forked_child_does_not_end_a_lease(void **state)
{
    pool_scene s;
    scene_open(&s, test_mode(state), 1, NULL);
    dax_job *job = test_job_create(s.pools[0]);
    test_object_create(job, "queues", HELD, 1);
    assert_false(scene_kill(&s, NEVER, leave_the_parents_job, job));
    scene_reclaim(&s, 0);
    assert_int_equal(liveness(&s, 0), DAX_RUNNING);
    assert_int_equal(scene_used(&s, 1), HELD);
    test_job_leave(job);
    scene_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_ALL_MODES(each_host_lets_go_of_a_killed_job),
        TEST_IN_ALL_MODES(only_its_host_clears_a_dead_holders_lock),
        TEST_IN_ALL_MODES(hosts_that_rebooted_while_waiting_for_each_other_recover),
        TEST_IN_ALL_MODES(an_operator_releases_hosts_that_are_off),
        TEST_IN_ALL_MODES(a_host_that_was_released_alive_is_told),
        TEST_IN_ALL_MODES(clones_do_not_free_each_others_space),
        TEST_IN_ALL_MODES(a_container_with_its_own_inode_judges_nobody),
        TEST_IN_ALL_MODES(the_machine_itself_cleans_up_after_its_emulated_hosts),
        TEST_IN_ALL_MODES(a_stopped_job_keeps_its_space),
        TEST_IN_ALL_MODES(a_forked_child_does_not_keep_a_lease_alive),
        TEST_IN_ALL_MODES(a_forked_child_does_not_end_a_lease),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
