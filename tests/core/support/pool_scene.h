/* For the tests of dax_alloc/ itself: a small pool that several hosts have open, and processes that
 * are killed in it. */
#ifndef CXLMPI_TEST_POOL_SCENE_H
#define CXLMPI_TEST_POOL_SCENE_H

#include "dax_alloc/pool_state.h"
#include "tests/core/support/pools.h"

enum { SCENE_HOSTS = 4, SCENE_BYTES = 1 << 20 };

typedef struct {
    test_memory memory;
    dax_options options[SCENE_HOSTS];
    dax_pool *pools[SCENE_HOSTS];
    uint64_t capacity;
} pool_scene;

/* `format` may be NULL. The default is a pool for 8 hosts, whose tables are quick to read. */
void scene_open(pool_scene *scene, coh_mode mode, uint64_t seed, const dax_format_options *format);
void scene_close(pool_scene *scene);

/* The options of further hosts, which all try the same seat first. */
dax_options scene_rival(pool_scene *scene, coh_mode mode, unsigned host);

/* The host starts again with an empty cache. It has no job open. */
void scene_reboot(pool_scene *scene, unsigned host);

/* Makes the next waits of a host end at once. */
void scene_impatient(pool_scene *scene, unsigned host);

/* These fail the test if they fail. */
dax_snapshot *scene_look(pool_scene *scene, unsigned host);
void scene_reclaim(pool_scene *scene, unsigned host);

/* The space that all jobs hold, as a host sees it. */
uint64_t scene_used(pool_scene *scene, unsigned host);

/* Fails the test unless no job, object, lease or lock is left, as the device itself has it. */
void scene_expect_empty(pool_scene *scene);

/* Runs `body` in a child process, which is killed before its strict step number `step`, or at its
 * end if it has fewer. True in the first case. The child opens pools with victim_open(), and
 * reports a failure with victim_check(). */
typedef void victim_body(pool_scene *scene, void *context);
bool scene_kill(pool_scene *scene, unsigned step, victim_body *body, void *context);
dax_pool *victim_open(pool_scene *scene, unsigned host);
void victim_check(bool done, const cause *why);

#endif
