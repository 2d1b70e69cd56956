/* Formatted pools on test memory, and the emulated hosts that open them. */
#ifndef CXLMPI_TEST_POOLS_H
#define CXLMPI_TEST_POOLS_H

#include "dax_alloc/job.h"
#include "tests/core/support/hosts.h"

/* The options of one process of a host. As with test_view_open(), each step in strict mode and each
 * wait lets other tasks run, and a conflict fails the test. */
dax_options test_pool_options(test_memory *memory, coh_mode mode, unsigned host);

/* Makes all of the memory, which has at least 1 MiB, a `software` pool. */
void test_pool_format(test_memory *memory);

/* These fail the test if they fail. */
dax_pool *test_pool_open(test_memory *memory, coh_mode mode, unsigned host);
dax_pool *test_pool_open_with(const test_memory *memory, const dax_options *options);
dax_job *test_job_create(dax_pool *pool);
dax_job *test_job_join(dax_pool *pool, const dax_job *job);
void test_job_leave(dax_job *job);
dax_object test_object_create(dax_job *job, const char *name, uint64_t size, unsigned holders);

/* Fails the test with the cause unless `done`. */
void test_expect(bool done, const cause *why);

/* Fails the test unless the cause has these words in it. */
void test_expect_cause(const cause *why, const char *words);

#endif
