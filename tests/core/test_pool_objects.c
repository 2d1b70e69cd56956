/* Named objects: where they lie, when they are freed, and the limits. */
#include "tests/core/support/pool_scene.h"

#include <stdio.h>

typedef struct {
    pool_scene scene;
    dax_job *jobs[2]; /* one job, on hosts 0 and 1 */
} pair;

static void open_pair(pair *p, coh_mode mode, const dax_format_options *format)
{
    scene_open(&p->scene, mode, 1, format);
    p->jobs[0] = test_job_create(p->scene.pools[0]);
    p->jobs[1] = test_job_join(p->scene.pools[1], p->jobs[0]);
}

static void close_pair(pair *p)
{
    test_job_leave(p->jobs[0]);
    test_job_leave(p->jobs[1]);
    scene_expect_empty(&p->scene);
    scene_close(&p->scene);
}

static void release(dax_job *job, const dax_object *object)
{
    cause why;
    test_expect(dax_object_release(job, object, &why), &why);
}

static void expect_refusal(dax_job *job, const char *name, uint64_t size, dax_result result,
                           const char *words)
{
    cause why;
    dax_object object;
    assert_int_equal(dax_object_create(job, name, size, 1, &object, &why), result);
    test_expect_cause(&why, words);
}

static void is_found_by_name_at_another_address(void **state)
{
    pair p;
    cause why;
    dax_object found;
    dax_job_id ids[2];
    open_pair(&p, test_mode(state), NULL);
    const coh_view *writer = dax_view(p.scene.pools[0]), *reader = dax_view(p.scene.pools[1]);
    assert_ptr_not_equal(writer->base, reader->base);
    assert_int_equal(writer->mode, test_mode(state));
    test_object_create(p.jobs[0], "first", 1, 1);
    dax_object made = test_object_create(p.jobs[0], "twenty-three-bytes-long", 100001, 2);
    coh_stream(writer, writer->base + made.offset, "greetings", 10);
    coh_store_fence(writer);

    test_expect(dax_object_find(p.jobs[1], "twenty-three-bytes-long", &found, &why), &why);
    assert_int_equal(found.offset % 4096, 0);
    assert_int_equal(found.size, 100001);
    coh_acquire(reader, reader->base + found.offset, 10);
    assert_string_equal((char *) reader->base + found.offset, "greetings");
    assert_false(dax_object_find(p.jobs[1], "twenty", &found, &why));
    test_expect_cause(&why, "no object named 'twenty'");
    assert_int_equal(dax_jobs_with_object(p.scene.pools[2], "first", ids, 2), 1);
    assert_memory_equal(ids, dax_job_id_of(p.jobs[0]), sizeof *ids);
    close_pair(&p);
}

static void names_belong_to_one_job(void **state)
{
    pair p;
    cause why;
    dax_object found;
    open_pair(&p, test_mode(state), NULL);
    dax_job *other = test_job_create(p.scene.pools[0]);
    dax_object ours = test_object_create(p.jobs[0], "queues", 4096, 1);
    assert_false(dax_object_find(other, "queues", &found, &why));
    assert_false(dax_object_release(other, &ours, &why));
    test_expect_cause(&why, "no object of 4096 bytes");
    assert_false(dax_object_release(other, &(dax_object){ 4096, UINT64_MAX }, &why));
    assert_int_equal(test_object_create(other, "queues", 0, 1).offset, ours.offset + 4096);
    expect_refusal(p.jobs[1], "queues", 1, DAX_FAILED, "already has an object named 'queues'");
    expect_refusal(other, "twenty-four-bytes-long-!", 1, DAX_FAILED, "longer than 23 bytes");
    test_job_leave(other);
    assert_int_equal(scene_used(&p.scene, 1), 4096);
    close_pair(&p);
}

static void is_freed_by_its_last_holder(void **state)
{
    pair p;
    open_pair(&p, test_mode(state), NULL);
    dax_object all = test_object_create(p.jobs[0], "all", p.scene.capacity, 2);
    release(p.jobs[0], &all);
    assert_int_equal(dax_job_room(p.jobs[0]), 0);
    expect_refusal(p.jobs[0], "more", 1, DAX_NO_SPACE, "too small or too full");
    release(p.jobs[1], &all);
    assert_int_equal(dax_job_room(p.jobs[0]), p.scene.capacity);
    expect_refusal(p.jobs[0], "all", p.scene.capacity + 1, DAX_NO_SPACE, "largest free piece");
    expect_refusal(p.jobs[0], "all", UINT64_MAX, DAX_NO_SPACE, "largest free piece");
    close_pair(&p);
}

static void free_neighbours_merge(void **state)
{
    pair p;
    dax_object parts[4];
    open_pair(&p, test_mode(state), NULL);
    for (int i = 0; i < 4; i++)
        parts[i] = test_object_create(p.jobs[i % 2], (char[]){ (char) ('a' + i), 0 },
                                      i < 3 ? 8192 : p.scene.capacity - 3 * 8192, 1);
    release(p.jobs[0], &parts[0]);
    release(p.jobs[0], &parts[2]);
    assert_int_equal(dax_job_room(p.jobs[1]), 8192);
    release(p.jobs[1], &parts[1]);
    assert_int_equal(test_object_create(p.jobs[0], "a", 3 * 8192, 1).offset, parts[0].offset);
    close_pair(&p);
}

/* Host 0 leaves a line dirty. Had it kept it, the late eviction would overwrite host 1's. */
static void change_owner(pair *p, bool with_the_job)
{
    const coh_view *old = dax_view(p->scene.pools[0]), *new = dax_view(p->scene.pools[1]);
    dax_job *job = test_job_create(p->scene.pools[0]);
    dax_object first = test_object_create(job, "old", 4000, 1);
    uint8_t *stale = old->base + first.offset + 4032;
    coh_acquire(old, stale, COH_LINE);
    memset(stale, stale[0] + 1, COH_LINE);
    if (with_the_job)
        test_job_leave(job);
    else
        release(job, &first);

    dax_object second = test_object_create(p->jobs[1], "new", 4096, 1);
    uint8_t *fresh = new->base + second.offset + 4032;
    assert_int_equal(second.offset, first.offset);
    coh_stream(new, fresh, "kept", 5);
    coh_store_fence(new);
    coh_acquire(old, stale, COH_LINE);
    assert_string_equal((char *) stale, "kept");
    release(p->jobs[1], &second);
    if (!with_the_job)
        test_job_leave(job);
}

static void changes_owner_without_dirty_lines(void **state)
{
    pair p;
    open_pair(&p, test_mode(state), NULL);
    for (int round = 0; round < 40; round++)
        change_owner(&p, round % 2);
    close_pair(&p);
}

static void a_cap_bounds_each_job(void **state)
{
    pair p;
    open_pair(&p, test_mode(state), &(dax_format_options){ .hosts = 8, .job_cap = 65536 + 100 });
    dax_object most = test_object_create(p.jobs[0], "most", 60000, 1);
    assert_int_equal(dax_job_room(p.jobs[1]), 4096);
    expect_refusal(p.jobs[1], "rest", 4097, DAX_NO_SPACE, "caps a job at 64 KiB");
    test_object_create(p.jobs[1], "rest", 4096, 1);
    dax_job *other = test_job_create(p.scene.pools[0]);
    test_object_create(other, "most", 65536, 1);
    test_job_leave(other);
    release(p.jobs[0], &most);
    assert_int_equal(dax_job_room(p.jobs[1]), 61440);
    close_pair(&p);
}

static void a_full_table_is_no_space(void **state)
{
    pair p;
    char name[24];
    dax_object middle = { 0 };
    open_pair(&p, test_mode(state), &(dax_format_options){ .hosts = 8, .size = 4 << 20 });
    for (int i = 0; i < 512; i++) {
        snprintf(name, sizeof name, "window %d", i);
        dax_object object = test_object_create(p.jobs[i % 2], name, 1, 1);
        middle = i == 300 ? object : middle;
    }
    expect_refusal(p.jobs[0], "more", 1, DAX_NO_SPACE, "512 objects");
    assert_int_equal(dax_job_room(p.jobs[0]), 0);
    release(p.jobs[1], &middle);
    assert_int_equal(test_object_create(p.jobs[0], "more", 1, 1).offset, middle.offset);
    close_pair(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_ALL_MODES(is_found_by_name_at_another_address),
        TEST_IN_ALL_MODES(names_belong_to_one_job),
        TEST_IN_ALL_MODES(is_freed_by_its_last_holder),
        TEST_IN_ALL_MODES(free_neighbours_merge),
        TEST_IN_ALL_MODES(changes_owner_without_dirty_lines),
        TEST_IN_ALL_MODES(a_cap_bounds_each_job),
        TEST_IN_ALL_MODES(a_full_table_is_no_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
