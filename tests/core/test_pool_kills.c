/* Kills jobs at every step of joining, allocating, freeing and reclaiming, beside a live job.
 *
 * The live job runs on hosts 0 and 1, and the victims on hosts 1 to 3. CXLMPI_KILL_SEED chooses
 * another run. */
#include "dax_alloc/allocator.h"
#include "dax_alloc/reclaim.h"
#include "tests/core/support/pool_scene.h"

#include <stdio.h>
#include <stdlib.h>

/* A sanitizer makes each fork many times dearer. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { KILLS = 1000 };
#else
enum { KILLS = 10000 };
#endif
enum { KEPT_BYTES = 2 * DAX_PAGE, VICTIM_BYTES = 4 * DAX_PAGE };
enum { RECOVERY_STEPS = 120 };

typedef struct {
    pool_scene scene;
    unsigned short random[3];
    dax_job *live[2];
    dax_object kept;
    uint64_t kept_stamp;
    unsigned hosts[2]; /* the victim's */
    unsigned kills, reboots, releases;
} trial;

static unsigned pick(trial *t, unsigned choices)
{
    return (unsigned) nrand48(t->random) % choices;
}

/* Each host dirties its half of the object, and publishes nothing. */
static dax_object scribble(dax_job *const jobs[2], const char *name, uint64_t size)
{
    cause why;
    dax_object object;
    victim_check(dax_object_create(jobs[0], name, size, 2, &object, &why) == DAX_ALLOCATED, &why);
    for (int i = 0; i < 2; i++) {
        const coh_view *view = dax_view(jobs[i]->pool);
        uint8_t *half = view->base + object.offset + i * size / 2;
        coh_acquire(view, half, size / 2);
        memset(half, 0xdd, size / 2);
    }
    return object;
}

static void live_a_short_life(pool_scene *scene, void *context)
{
    const trial *t = context;
    cause why;
    dax_job *jobs[2] = { dax_job_create(victim_open(scene, t->hosts[0]), &why) };
    victim_check(jobs[0], &why);
    jobs[1] = dax_job_join(victim_open(scene, t->hosts[1]), dax_job_id_of(jobs[0]), &why);
    victim_check(jobs[1], &why);
    dax_object window = scribble(jobs, "window", VICTIM_BYTES / 2);
    scribble((dax_job *[]){ jobs[1], jobs[0] }, "queues", VICTIM_BYTES / 2);
    for (int i = 0; i < 2; i++)
        victim_check(dax_object_release(jobs[i], &window, &why), &why);
    for (int i = 0; i < 2; i++)
        victim_check(dax_job_leave(jobs[i], &why), &why);
}

/* It may fail, because the victim's other host still has the lock. */
static void reclaim_on(pool_scene *scene, void *context)
{
    unsigned host = *(unsigned *) context;
    cause why;
    scene->options[host].lock_seconds = 0;
    dax_reclaim(victim_open(scene, host), &why);
}

static void release_from_host_0(pool_scene *scene, void *context)
{
    cause why;
    scene->options[0].lock_seconds = 0;
    dax_pool *pool = victim_open(scene, 0);
    dax_condemn(pool, scene->options[*(unsigned *) context].host.name, &why);
    dax_collect(pool, &why);
}

static void fill(trial *t, unsigned host, dax_object object, uint64_t stamp)
{
    const coh_view *view = dax_view(t->scene.pools[host]);
    uint64_t words[VICTIM_BYTES / sizeof(uint64_t)];
    for (size_t i = 0; i < object.size / sizeof *words; i++)
        words[i] = stamp + i;
    coh_stream(view, view->base + object.offset, words, object.size);
    coh_store_fence(view);
}

static void verify(trial *t, unsigned host, dax_object object, uint64_t stamp)
{
    const coh_view *view = dax_view(t->scene.pools[host]);
    const uint64_t *words = (const uint64_t *) (view->base + object.offset);
    coh_acquire(view, words, object.size);
    for (size_t i = 0; i < object.size / sizeof *words; i++)
        if (words[i] != stamp + i)
            fail_msg("word %zu of the live job's object was overwritten", i);
}

/* Whatever a host still holds dirty lands now. */
static void evict(trial *t, unsigned host)
{
    const dax_tables *tables = &t->scene.pools[host]->tables;
    const coh_view *view = &tables->view;
    coh_invalidate(view, view->base, tables->layout.jobs + 2 * sizeof(dax_job_record));
    coh_invalidate(view, tables->top, 8 * COH_LINE);
    coh_acquire(view, view->base + tables->header.data_offset, KEPT_BYTES + 2 * VICTIM_BYTES);
}

/* A host that does not run the live job may lose its power. It reboots, or is released. */
static void cut_power(trial *t, unsigned host)
{
    bool stays_off = pick(t, 2);
    if (stays_off) {
        t->kills += scene_kill(&t->scene, pick(t, RECOVERY_STEPS), release_from_host_0, &host);
        scene_kill(&t->scene, UINT32_MAX, release_from_host_0, &host);
    }
    t->releases += stays_off;
    t->reboots += !stays_off;
    scene_reboot(&t->scene, host);
}

static void recover(trial *t)
{
    cause why;
    for (int i = 0; i < 2; i++) {
        if (t->hosts[i] > 1 && pick(t, 30) == 0)
            cut_power(t, t->hosts[i]);
        if (pick(t, 3) == 0)
            t->kills += scene_kill(&t->scene, pick(t, RECOVERY_STEPS), reclaim_on, &t->hosts[i]);
    }
    /* The first may be blocked by the second, as one host's epilog would be until the other's. */
    if (!dax_reclaim(t->scene.pools[t->hosts[0]], &why))
        test_expect_cause(&why, t->scene.options[t->hosts[1]].host.name);
    scene_reclaim(&t->scene, t->hosts[1]);
    scene_reclaim(&t->scene, t->hosts[0]);
}

static void expect_only_the_live_job(trial *t, unsigned host)
{
    dax_snapshot *snapshot = scene_look(&t->scene, host);
    int jobs = 0, seats = 0;
    for (int job = 0; job < DAX_JOB_SLOTS; job++)
        jobs += dax_value(snapshot->jobs[job].seal) != 0;
    for (int seat = 0; seat < snapshot->seat_count; seat++)
        seats += dax_value(snapshot->seats[seat].record.seal) != 0;
    assert_int_equal(jobs, 1);
    assert_in_range(seats, 2, SCENE_HOSTS);
    assert_int_equal(snapshot->object_count, 1);
    assert_int_equal(snapshot->objects[0].record.offset, t->kept.offset);
    dax_snapshot_free(snapshot);
}

static void verify_and_release(trial *t, dax_object object, uint64_t stamp)
{
    cause why;
    verify(t, 0, object, stamp);
    verify(t, 1, object, stamp);
    test_expect(dax_object_release(t->live[pick(t, 2)], &object, &why), &why);
}

/* The live job allocates at once, unless the victim has the lock, and again after the recovery. So
 * it takes over the victim's space, and its data must outlast every eviction. */
static void carry_on(trial *t, uint64_t stamp)
{
    cause why;
    dax_object early, heir;
    dax_result at_once = dax_object_create(t->live[0], "early", DAX_PAGE, 1, &early, &why);
    if (at_once == DAX_ALLOCATED)
        fill(t, 0, early, ~stamp);
    else
        test_expect_cause(&why, "whose lock host");
    recover(t);
    unsigned writer = pick(t, 2);
    heir = test_object_create(t->live[writer], "heir", VICTIM_BYTES, 1);
    assert_in_range(heir.offset, t->kept.offset,
                    t->kept.offset + KEPT_BYTES + VICTIM_BYTES + DAX_PAGE);
    fill(t, writer, heir, stamp);
    evict(t, t->hosts[0]);
    evict(t, t->hosts[1]);
    verify(t, !writer, t->kept, t->kept_stamp);
    verify_and_release(t, heir, stamp);
    if (at_once == DAX_ALLOCATED)
        verify_and_release(t, early, ~stamp);
    expect_only_the_live_job(t, !writer);
    /* In every other pool, each victim has to take its seat anew. */
    for (int i = 0; i < 2 && t->scene.memory.seed % 2; i++)
        dax_allocator_recover(t->scene.pools[t->hosts[i]], true);
    assert_int_equal(t->scene.memory.conflicts, 0);
}

static void open_trial(trial *t, uint64_t seed)
{
    scene_open(&t->scene, COH_STRICT, seed, NULL);
    for (unsigned host = 0; host < SCENE_HOSTS; host++)
        t->scene.options[host].lock_seconds = t->scene.pools[host]->options.lock_seconds = 0;
    t->live[0] = test_job_create(t->scene.pools[0]);
    t->live[1] = test_job_join(t->scene.pools[1], t->live[0]);
    t->kept = test_object_create(t->live[0], "kept", KEPT_BYTES, 2);
    t->kept_stamp = seed << 32;
    fill(t, 0, t->kept, t->kept_stamp);
}

static void close_trial(trial *t)
{
    test_job_leave(t->live[0]);
    test_job_leave(t->live[1]);
    scene_expect_empty(&t->scene);
    scene_close(&t->scene);
}

/* Kills one victim before each step of a whole life. */
static void kill_at_every_step(trial *t, uint64_t seed)
{
    open_trial(t, seed);
    t->hosts[0] = 1 + (unsigned) (seed % 3);
    t->hosts[1] = 1 + (unsigned) (seed % 3 + 1 + seed / 6 % 2) % 3;
    for (unsigned step = 0; scene_kill(&t->scene, step, live_a_short_life, t); step++) {
        t->kills++;
        carry_on(t, (uint64_t) t->kills << 16);
    }
    close_trial(t);
}

static void kills_leak_nothing_and_spare_the_live_job_in_strict(void **state)
{
    (void) state;
    const char *given = getenv("CXLMPI_KILL_SEED");
    uint64_t seed = given ? strtoull(given, NULL, 10) : 1;
    trial t = { .random = { 0x330e, (unsigned short) seed, (unsigned short) (seed >> 16) } };
    for (seed *= 1000; t.kills < KILLS; seed++)
        kill_at_every_step(&t, seed);
    print_message("%u kills, %u reboots, %u releases\n", t.kills, t.reboots, t.releases);
    assert_true(t.reboots > 0 && t.releases > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kills_leak_nothing_and_spare_the_live_job_in_strict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
