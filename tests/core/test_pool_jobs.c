#include "tests/core/support/pools.h"

static void shares_named_objects(void **state)
{
    test_memory memory;
    cause why;
    dax_object found;
    test_memory_create(&memory, 4 << 20, 1);
    test_pool_format(&memory);
    dax_pool *a = test_pool_open(&memory, test_mode(state), 0);
    dax_pool *b = test_pool_open(&memory, test_mode(state), 1);
    dax_job *first = test_job_create(a), *second = test_job_join(b, first);
    uint64_t room = dax_job_room(first);
    dax_object made = test_object_create(first, "queues", 100000, 2);
    assert_true(dax_object_find(second, "queues", &found, &why));
    assert_int_equal(found.offset, made.offset);
    assert_true(dax_object_release(first, &made, &why));
    assert_true(dax_object_release(second, &made, &why));
    assert_int_equal(dax_job_room(first), room);
    test_job_leave(first);
    test_job_leave(second);
    dax_close(a);
    dax_close(b);
    test_memory_destroy(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = { TEST_IN_ALL_MODES(shares_named_objects) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
