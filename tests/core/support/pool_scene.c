#include "tests/core/support/pool_scene.h"

#include "dax_alloc/reclaim.h"
#include "dax_alloc/seat.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void scene_open(pool_scene *scene, coh_mode mode, uint64_t seed, const dax_format_options *format)
{
    cause why;
    dax_format_options small = { .hosts = 8 };
    format = format ? format : &small;
    test_memory_create(&scene->memory, format->size ? format->size : SCENE_BYTES, seed);
    for (unsigned host = 0; host < SCENE_HOSTS; host++)
        scene->options[host] = test_pool_options(&scene->memory, mode, host);
    test_expect(dax_format(scene->memory.path, format, &scene->options[0], &why) == DAX_FORMATTED,
                &why);
    for (unsigned host = 0; host < SCENE_HOSTS; host++)
        scene->pools[host] = test_pool_open_with(&scene->memory, &scene->options[host]);
    const dax_header *header = &scene->pools[0]->tables.header;
    scene->capacity = header->size - header->data_offset;
}

void scene_close(pool_scene *scene)
{
    for (unsigned host = 0; host < SCENE_HOSTS; host++)
        dax_close(scene->pools[host]);
    test_memory_destroy(&scene->memory);
}

dax_options scene_rival(pool_scene *scene, coh_mode mode, unsigned host)
{
    const dax_pool *model = scene->pools[0];
    dax_options options = test_pool_options(&scene->memory, mode, SCENE_HOSTS + 1 + host);
    for (uint32_t attempt = 0;; attempt++) {
        memcpy(options.host.id, &attempt, sizeof attempt);
        dax_seat seat = dax_seat_describe(&options.host, model->device.node, mode == COH_STRICT);
        if (dax_token(seat.key) % model->tables.header.seats == 0)
            return options;
    }
}

void scene_reboot(pool_scene *scene, unsigned host)
{
    dax_host *identity = &scene->options[host].host;
    for (size_t i = 0; ++identity->boot[i] == 0; i++)
        continue;
    identity->booted = (uint64_t) time(NULL) + 1;
    dax_close(scene->pools[host]);
    scene->pools[host] = test_pool_open_with(&scene->memory, &scene->options[host]);
}

void scene_impatient(pool_scene *scene, unsigned host)
{
    scene->pools[host]->options.lock_seconds = 0.001;
}

dax_snapshot *scene_look(pool_scene *scene, unsigned host)
{
    cause why;
    dax_snapshot *snapshot = dax_look(scene->pools[host], DAX_WITH_OBJECTS, &why);
    test_expect(snapshot, &why);
    return snapshot;
}

void scene_reclaim(pool_scene *scene, unsigned host)
{
    cause why;
    test_expect(dax_reclaim(scene->pools[host], &why), &why);
}

uint64_t scene_used(pool_scene *scene, unsigned host)
{
    dax_snapshot *snapshot = scene_look(scene, host);
    uint64_t used = 0;
    for (size_t i = 0; i < snapshot->object_count; i++)
        used += dax_footprint(snapshot->objects[i].record.size);
    dax_snapshot_free(snapshot);
    return used;
}

void scene_expect_empty(pool_scene *scene)
{
    cause why;
    dax_pool *onlooker = test_pool_open(&scene->memory, COH_SOFTWARE, SCENE_HOSTS);
    dax_snapshot *snapshot = dax_look(onlooker, DAX_WITH_OBJECTS, &why);
    test_expect(snapshot, &why);
    assert_int_equal(snapshot->object_count, 0);
    assert_int_equal(snapshot->top, 0);
    for (int job = 0; job < DAX_JOB_SLOTS; job++)
        assert_int_equal(dax_value(snapshot->jobs[job].seal), 0);
    for (int seat = 0; seat < snapshot->seat_count; seat++) {
        assert_false(dax_seat_has_leases(snapshot, seat));
        assert_false(coh_lock_wanted(&onlooker->tables.lock[seat]));
    }
    dax_snapshot_free(snapshot);
    dax_close(onlooker);
}

enum { CHILD_ENDED, CHILD_FAILED };

static unsigned steps_left;

static void count_down(void *context)
{
    (void) context;
    if (steps_left-- == 0)
        raise(SIGKILL);
}

static void fail_on_conflict(void *context, size_t offset)
{
    (void) context;
    fprintf(stderr, "two hosts wrote the line at %zu\n", offset);
    _exit(CHILD_FAILED);
}

void victim_check(bool done, const cause *why)
{
    if (!done) {
        fprintf(stderr, "%s\n", why->text);
        _exit(CHILD_FAILED);
    }
}

dax_pool *victim_open(pool_scene *scene, unsigned host)
{
    cause why;
    dax_pool *pool = dax_open(scene->memory.path, &scene->options[host], &why);
    victim_check(pool, &why);
    return pool;
}

bool scene_kill(pool_scene *scene, unsigned step, victim_body *body, void *context)
{
    int status;
    uint64_t seed = scene->memory.seed * 4096 + scene->memory.views_opened++;
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        steps_left = step;
        for (unsigned host = 0; host < SCENE_HOSTS; host++) {
            coh_strict_options *strict = &scene->options[host].coherence.strict;
            strict->step = count_down;
            strict->conflict = fail_on_conflict;
            strict->seed = seed * SCENE_HOSTS + host;
            scene->options[host].lock_seconds = 5;
        }
        body(scene, context);
        _exit(CHILD_ENDED);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status))
        assert_int_equal(WEXITSTATUS(status), CHILD_ENDED);
    else
        assert_int_equal(WTERMSIG(status), SIGKILL);
    return WIFSIGNALED(status);
}
