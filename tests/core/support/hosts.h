/* A temporary pool file, and emulated hosts that each map it at an address of their own. */
#ifndef CXLMPI_TEST_HOSTS_H
#define CXLMPI_TEST_HOSTS_H

#include "coherence/view.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    char folder[256];
    char path[280];
    size_t size;
    unsigned conflicts; /* as strict mode reported them */
    unsigned views_opened;
    uint64_t seed;
} test_memory;

typedef struct {
    coh_view view;
    void *device;
} test_view;

/* Makes a folder with a file of zeros in it. */
void test_memory_create(test_memory *memory, size_t size, uint64_t seed);

/* Removes the folder, and fails the test if strict mode reported a conflict. */
void test_memory_destroy(test_memory *memory);

/* One process's view. In strict mode, views of the same host share a cache, and each step of the
 * view lets the other tasks of test_run_tasks() run. */
void test_view_open(test_view *view, test_memory *memory, coh_mode mode, unsigned host);
void test_view_close(test_view *view);

/* The options of such a view, but for the host. */
coh_options test_view_options(test_memory *memory, coh_mode mode);

/* Runs body(context, 0) to body(context, count - 1) as coroutines, interleaved by the seed, so that
 * a failure repeats. Fails the test if they have not ended after 200 million turns. */
void test_run_tasks(size_t count, void (*body)(void *context, size_t index), void *context,
                    uint64_t seed);

/* Lets another task run; does nothing outside test_run_tasks(). A waiting loop must call it. */
void test_yield(void *unused);

/* Three entries of a cmocka list, one for each mode. The test reads its own with test_mode(). */
#define TEST_IN_MODE(test, mode)                                                                   \
    {                                                                                              \
#test " " #mode, test, NULL, NULL, &(coh_mode)                                             \
        {                                                                                          \
            mode                                                                                   \
        }                                                                                          \
    }
#define TEST_IN_ALL_MODES(test)                                                                    \
    TEST_IN_MODE(test, COH_STRICT), TEST_IN_MODE(test, COH_SOFTWARE),                              \
        TEST_IN_MODE(test, COH_HARDWARE)

static inline coh_mode test_mode(void **state)
{
    return *(coh_mode *) *state;
}

#endif
