/* Live jobs: leases, the way into the allocator, and hosts that meet there. */
#include "dax_alloc/allocator.h"
#include "tests/core/support/pool_scene.h"

#include <stdio.h>
#include <stdlib.h>

static void space_returns_after_the_last_process_of_the_last_host(void **state)
{
    pool_scene s;
    scene_open(&s, test_mode(state), 1, NULL);
    dax_job *first = test_job_create(s.pools[0]), *second = test_job_join(s.pools[0], first);
    assert_false(dax_job_has_host(first, s.options[1].host.id));
    dax_job *remote = test_job_join(s.pools[1], first);
    assert_true(dax_job_has_host(first, s.options[1].host.id));
    test_object_create(first, "queues", 8192, 1);
    test_job_leave(first);
    assert_true(dax_job_has_host(remote, s.options[0].host.id));
    test_job_leave(second);
    assert_false(dax_job_has_host(remote, s.options[0].host.id));
    assert_int_equal(scene_used(&s, 2), 8192);
    test_job_leave(remote);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void only_the_first_and_last_on_a_host_need_the_allocator(void **state)
{
    pool_scene s;
    cause why;
    scene_open(&s, test_mode(state), 1, NULL);
    dax_job *first = test_job_create(s.pools[0]);
    dax_snapshot *held = dax_allocator_enter(s.pools[1], &why);
    scene_impatient(&s, 0);
    test_job_leave(test_job_join(s.pools[0], first));
    assert_null(dax_job_create(s.pools[0], &why));
    test_expect_cause(&why, "whose lock host host1 holds");
    dax_allocator_exit(s.pools[1], held);
    test_job_leave(first);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void a_neighbour_in_the_allocator_is_named(void **state)
{
    pool_scene s;
    cause why;
    scene_open(&s, test_mode(state), 1, NULL);
    dax_pool *neighbour = test_pool_open_with(&s.memory, &s.options[0]);
    dax_snapshot *held = dax_allocator_enter(neighbour, &why);
    scene_impatient(&s, 0);
    scene_impatient(&s, 1);
    assert_null(dax_job_create(s.pools[0], &why));
    test_expect_cause(&why, "another process on this host, host0");
    assert_null(dax_job_create(s.pools[1], &why));
    dax_allocator_exit(neighbour, held);
    dax_close(neighbour);
    scene_expect_empty(&s);
    scene_close(&s);
}

typedef struct {
    pool_scene scene;
    dax_job *job;
    dax_snapshot *held;
    dax_object inner;
} nesting;

static void allocate_within_progress(void *context)
{
    nesting *n = context;
    dax_snapshot *held = n->held;
    n->held = NULL;
    if (held) {
        dax_allocator_exit(n->scene.pools[1], held);
        n->inner = test_object_create(n->job, "inner", 1, 1);
    }
}

static void the_progress_callback_may_allocate(void **state)
{
    nesting n = { 0 };
    cause why;
    scene_open(&n.scene, test_mode(state), 1, NULL);
    n.job = test_job_create(n.scene.pools[0]);
    n.held = dax_allocator_enter(n.scene.pools[1], &why);
    n.scene.pools[0]->options.progress = (coh_progress){ allocate_within_progress, &n };
    dax_object outer = test_object_create(n.job, "outer", 1, 1);
    assert_int_equal(outer.offset, n.inner.offset + 4096);
    test_job_leave(n.job);
    scene_expect_empty(&n.scene);
    scene_close(&n.scene);
}

static void serves_as_many_hosts_as_it_was_formatted_for(void **state)
{
    pool_scene s;
    cause why;
    dax_pool *pools[DAX_DEFAULT_HOSTS];
    dax_job *jobs[DAX_DEFAULT_HOSTS];
    scene_open(&s, test_mode(state), 1, &(dax_format_options){ 0 });
    for (unsigned i = 0; i < DAX_DEFAULT_HOSTS; i++) {
        pools[i] = test_pool_open(&s.memory, test_mode(state), 100 + i);
        jobs[i] = i == 0 ? test_job_create(pools[i]) : test_job_join(pools[i], jobs[0]);
    }
    assert_null(dax_job_join(s.pools[0], dax_job_id_of(jobs[0]), &why));
    test_expect_cause(&why, "formatted for 128 hosts");
    test_job_leave(test_job_create(pools[7]));
    for (unsigned i = 0; i < DAX_DEFAULT_HOSTS; i++) {
        test_job_leave(jobs[i]);
        dax_close(pools[i]);
    }
    scene_expect_empty(&s);
    scene_close(&s);
}

static void hosts_keep_their_seats_but_never_fill_the_table(void **state)
{
    pool_scene s;
    scene_open(&s, test_mode(state), 1, NULL);
    for (unsigned host = 0; host < 40; host++) {
        dax_pool *passer = test_pool_open(&s.memory, test_mode(state), 100 + host);
        test_job_leave(test_job_create(passer));
        dax_snapshot *snapshot = scene_look(&s, 0);
        assert_int_equal(dax_find_seat(snapshot, passer->self.key) != DAX_NONE, host < 8);
        dax_snapshot_free(snapshot);
        dax_close(passer);
    }
    scene_close(&s);
}

static void the_table_of_jobs_has_an_end(void **state)
{
    (void) state;
    pool_scene s;
    cause why;
    dax_job *jobs[DAX_JOB_SLOTS];
    scene_open(&s, COH_SOFTWARE, 1, NULL);
    for (int i = 0; i < DAX_JOB_SLOTS; i++)
        jobs[i] = test_job_create(s.pools[i % SCENE_HOSTS]);
    assert_null(dax_job_create(s.pools[0], &why));
    test_expect_cause(&why, "has 256 jobs");
    for (int i = 0; i < DAX_JOB_SLOTS; i++)
        test_job_leave(jobs[i]);
    scene_expect_empty(&s);
    scene_close(&s);
}

static uint64_t lines_to_start_a_job(uint64_t pool_size)
{
    pool_scene s;
    scene_open(&s, COH_STRICT, 1, &(dax_format_options){ .size = pool_size });
    dax_job *job = test_job_create(s.pools[1]);
    test_object_create(job, "queues", 4096, 1);
    test_job_leave(job);
    coh_counts counts = coh_strict_counts(dax_view(s.pools[1])->strict);
    scene_close(&s);
    return counts.lines_read + counts.lines_written;
}

static void a_start_costs_the_same_in_any_pool_in_strict(void **state)
{
    (void) state;
    uint64_t small = lines_to_start_a_job(1 << 20);
    /* The margin is for seats' time stamps, which are written when the second changes. */
    assert_in_range(lines_to_start_a_job(256 << 20), small - 4, small + 4);
}

enum { RACERS = 6, OWNED_PAGES = SCENE_BYTES / DAX_PAGE };

typedef struct {
    pool_scene scene;
    dax_pool *pools[RACERS];
    size_t owners[OWNED_PAGES];
} race;

/* Racers come in pairs on one host, and all hosts try the same seat first. */
static void open_racers(race *r, coh_mode mode)
{
    for (unsigned i = 0; i < RACERS; i++) {
        dax_options options = scene_rival(&r->scene, mode, i / 2);
        r->pools[i] = test_pool_open_with(&r->scene.memory, &options);
    }
}

static void own(race *r, dax_object object, size_t from, size_t to)
{
    for (uint64_t page = 0; page < object.size / DAX_PAGE; page++) {
        assert_int_equal(r->owners[object.offset / DAX_PAGE + page], from);
        r->owners[object.offset / DAX_PAGE + page] = to;
    }
}

static void run_jobs(void *context, size_t index)
{
    race *r = context;
    cause why;
    for (uint64_t round = 0; round < 2; round++) {
        dax_job *job = test_job_create(r->pools[index]);
        dax_object kept = test_object_create(job, "kept", (1 + index) * DAX_PAGE, 1), found;
        own(r, kept, 0, index + 1);
        dax_object brief = test_object_create(job, "brief", (1 + round) * DAX_PAGE, 1);
        own(r, brief, 0, index + 1);
        test_expect(dax_object_find(job, "kept", &found, &why), &why);
        assert_int_equal(found.offset, kept.offset);
        own(r, brief, index + 1, 0);
        test_expect(dax_object_release(job, &brief, &why), &why);
        own(r, kept, index + 1, 0);
        test_job_leave(job);
    }
}

static void racing_hosts_get_seats_and_disjoint_space(void **state)
{
    for (uint64_t seed = 0; seed < (test_mode(state) == COH_STRICT ? 40 : 1); seed++) {
        race r = { 0 };
        scene_open(&r.scene, test_mode(state), seed, NULL);
        open_racers(&r, test_mode(state));
        test_run_tasks(RACERS, run_jobs, &r, seed);
        scene_expect_empty(&r.scene);
        for (size_t i = 0; i < RACERS; i++)
            dax_close(r.pools[i]);
        scene_close(&r.scene);
    }
}

enum { THREADS = 4, ALLOCATIONS = 50 };

typedef struct {
    dax_job *job;
    int index, failures;
} worker;

static void *allocate_many(void *argument)
{
    worker *w = argument;
    char name[24];
    cause why;
    dax_object object;
    for (int i = 0; i < ALLOCATIONS; i++) {
        snprintf(name, sizeof name, "%d.%d", w->index, i);
        w->failures += dax_object_create(w->job, name, 1, 1, &object, &why) != DAX_ALLOCATED;
    }
    return NULL;
}

static void threads_share_a_job(void **state)
{
    pool_scene s;
    pthread_t threads[THREADS];
    worker workers[THREADS];
    scene_open(&s, test_mode(state), 1, NULL);
    dax_job *jobs[2] = { test_job_create(s.pools[0]) };
    jobs[1] = test_job_join(s.pools[1], jobs[0]);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){ jobs[i % 2], i, 0 };
        assert_int_equal(pthread_create(&threads[i], NULL, allocate_many, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(workers[i].failures, 0);
    }
    assert_int_equal(scene_used(&s, 2), THREADS * ALLOCATIONS * DAX_PAGE);
    test_job_leave(jobs[0]);
    test_job_leave(jobs[1]);
    scene_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_ALL_MODES(space_returns_after_the_last_process_of_the_last_host),
        TEST_IN_ALL_MODES(only_the_first_and_last_on_a_host_need_the_allocator),
        TEST_IN_ALL_MODES(a_neighbour_in_the_allocator_is_named),
        TEST_IN_ALL_MODES(the_progress_callback_may_allocate),
        TEST_IN_ALL_MODES(racing_hosts_get_seats_and_disjoint_space),
        TEST_IN_ALL_MODES(threads_share_a_job),
        TEST_IN_ALL_MODES(serves_as_many_hosts_as_it_was_formatted_for),
        TEST_IN_ALL_MODES(hosts_keep_their_seats_but_never_fill_the_table),
        cmocka_unit_test(the_table_of_jobs_has_an_end),
        cmocka_unit_test(a_start_costs_the_same_in_any_pool_in_strict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
