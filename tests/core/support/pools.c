#include "tests/core/support/pools.h"

#include "dax_alloc/format.h"

#include <stdio.h>

void test_expect(bool done, const cause *why)
{
    if (!done)
        fail_msg("%s", why->text);
}

void test_expect_cause(const cause *why, const char *words)
{
    if (!strstr(why->text, words))
        fail_msg("expected \"%s\" in \"%s\"", words, why->text);
}

dax_options test_pool_options(test_memory *memory, coh_mode mode, unsigned host)
{
    char name[16];
    cause why;
    dax_options options = { .coherence = test_view_options(memory, mode),
                            .lock_seconds = 60,
                            .progress = { test_yield, NULL } };
    snprintf(name, sizeof name, "host%u", host);
    test_expect(dax_host_identify(&options.host, name, &why), &why);
    return options;
}

void test_pool_format(test_memory *memory)
{
    cause why;
    dax_options options = test_pool_options(memory, COH_SOFTWARE, 0);
    test_expect(dax_format(memory->path, &(dax_format_options){ 0 }, &options, &why) ==
                    DAX_FORMATTED,
                &why);
}

dax_pool *test_pool_open_with(const test_memory *memory, const dax_options *options)
{
    cause why;
    dax_pool *pool = dax_open(memory->path, options, &why);
    test_expect(pool, &why);
    return pool;
}

dax_pool *test_pool_open(test_memory *memory, coh_mode mode, unsigned host)
{
    dax_options options = test_pool_options(memory, mode, host);
    return test_pool_open_with(memory, &options);
}

dax_job *test_job_create(dax_pool *pool)
{
    cause why;
    dax_job *job = dax_job_create(pool, &why);
    test_expect(job, &why);
    return job;
}

dax_job *test_job_join(dax_pool *pool, const dax_job *job)
{
    cause why;
    dax_job *joined = dax_job_join(pool, dax_job_id_of(job), &why);
    test_expect(joined, &why);
    return joined;
}

void test_job_leave(dax_job *job)
{
    cause why;
    test_expect(dax_job_leave(job, &why), &why);
}

dax_object test_object_create(dax_job *job, const char *name, uint64_t size, unsigned holders)
{
    cause why;
    dax_object object = { 0 };
    test_expect(dax_object_create(job, name, size, holders, &object, &why) == DAX_ALLOCATED, &why);
    return object;
}
