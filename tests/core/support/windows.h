/* A window of rma/ whose ranks are tasks on emulated hosts. */
#ifndef CXLMPI_TEST_WINDOWS_H
#define CXLMPI_TEST_WINDOWS_H

#include "rma/access.h"
#include "rma/epoch.h"
#include "tests/core/support/hosts.h"

/* Ranks 0 and 1 share a host, 2 is alone, and 3 and 4 share a third. */
enum { TEST_RANKS = 5, TEST_HOSTS = 3 };

typedef struct {
    test_memory memory;
    test_view views[TEST_RANKS];
    rma_window *windows[TEST_RANKS];
    void *host_memory[TEST_HOSTS];
    size_t arrived, barriers;
    cause why;
    void *context; /* the test's own */
} test_window;

/* Parts of `size` bytes, or of sizes[rank] unless that is NULL, with a unit of one byte. They start
 * as zeros, in space of which every host has stale lines. */
void test_window_open(test_window *scene, coh_mode mode, uint64_t seed, uint64_t size,
                      const uint64_t *sizes);
void test_window_close(test_window *scene);

/* For each of `seeds` seeds: opens a window, runs `body` as every rank, and closes it. */
void test_window_run(coh_mode mode, unsigned seeds, uint64_t size,
                     void (*body)(test_window *scene, rma_window *window, size_t rank));

/* Neither flushes anything but what the window's own calls do. */
void test_barrier(test_window *scene);
void test_fence(test_window *scene, rma_window *window, unsigned promises);

/* Operations on one range, which must be allowed. */
void test_put(rma_window *window, size_t rank, size_t offset, const void *from, size_t size);
void test_get(rma_window *window, size_t rank, size_t offset, void *to, size_t size);
void test_accumulate(rma_window *window, size_t rank, size_t offset, size_t size, const coh_op *op,
                     const void *operands, void *previous);
uint64_t test_get_word(rma_window *window, size_t rank, size_t offset);

/* Adds unsigned little-endian elements of any size, and lets other tasks run while it does. */
coh_op test_sum(const size_t *element);

#endif
