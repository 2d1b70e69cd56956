/* How payloads are copied, and the choice of stores on a coherent pool. */
#include "queue/store_choice.h"
#include "tests/core/support/pod.h"

enum { CHUNK = 64 << 10, NEAR = 10000, FAR = 40000, STREAMED = 8000 };

/* Writes chunks that take these ticks, and returns how many were streamed. */
static unsigned write_chunks(store_choice *choice, unsigned chunks, uint64_t plain,
                             uint64_t streamed)
{
    unsigned count = 0;
    while (chunks-- > 0) {
        store_kind kind = store_choice_next(choice);
        store_choice_learn(choice, kind, CHUNK, kind == STORE_PLAIN ? plain : streamed);
        count += kind == STORE_STREAMING;
    }
    return count;
}

static void follows_the_distance_to_the_reader(void **state)
{
    (void) state;
    store_choice choice = { 0 };
    for (int round = 0; round < 3; round++) {
        write_chunks(&choice, STORE_CHOICE_TRIAL, NEAR, STREAMED);
        assert_int_equal(write_chunks(&choice, STORE_CHOICE_TRIAL, NEAR, STREAMED), 1);
        write_chunks(&choice, 16, FAR, STREAMED);
        assert_int_equal(write_chunks(&choice, STORE_CHOICE_TRIAL, FAR, STREAMED),
                         STORE_CHOICE_TRIAL - 1);
    }
}

static void one_odd_chunk_changes_nothing(void **state)
{
    (void) state;
    store_choice choice = { 0 };
    write_chunks(&choice, 2 * STORE_CHOICE_TRIAL - 2, NEAR, STREAMED);
    write_chunks(&choice, 1, (uint64_t) 1000 * NEAR, STREAMED);
    assert_int_equal(write_chunks(&choice, 1, NEAR, 0), 1);
    assert_int_equal(write_chunks(&choice, STORE_CHOICE_TRIAL - 1, NEAR, STREAMED), 0);
}

static void both_kinds_carry_a_message(void **state)
{
    (void) state;
    pod p;
    pod_open(&p, (pod_plan){ .mode = COH_HARDWARE, .hosts = 2, .ranks = { 1, 1 } });
    pod_send(&p.ranks[0], 1, 12, (size_t) 3 * STORE_CHOICE_TRIAL * CHUNK + 5, false);
    pod_deliver(&p.ranks[0], &p.ranks[1]);
    assert_int_equal(p.ranks[1].received[0], 1);
    pod_close(&p);
}

static void copies_every_size_exactly(void **state)
{
    (void) state;
    enum { MOST = CPU_LONG_COPY + 300, MARGIN = 64 };
    uint8_t from[MOST + MARGIN], to[MOST + 2 * MARGIN];
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (uint8_t) (i % 251);
    for (size_t size = CPU_LONG_COPY - 2; size <= MOST; size++) {
        uint8_t *start = to + 1 + size % 37;
        memset(to, 0xff, sizeof to);
        cpu_copy(start, from + size % 61, size);
        assert_memory_equal(start, from + size % 61, size);
        assert_int_equal(start[-1], 0xff);
        assert_int_equal(start[size], 0xff);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_the_distance_to_the_reader),
        cmocka_unit_test(one_odd_chunk_changes_nothing),
        cmocka_unit_test(both_kinds_carry_a_message),
        cmocka_unit_test(copies_every_size_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
