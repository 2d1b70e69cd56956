/* The serial trips to the pool and the flushed lines of each call, as strict mode counts them. */
#include "tests/core/support/windows.h"

enum { PART = 1 << 20, BLOCK = 16 << 10, OWNER = 2 };

typedef struct {
    test_window scene;
    rma_window *origin, *owner;
    coh_counts before[TEST_RANKS];
} fixture;

/* What the rank has done since the last call. */
static coh_counts spent(fixture *f, size_t rank)
{
    coh_counts now = coh_strict_counts(f->scene.views[rank].view.strict), then = f->before[rank];
    f->before[rank] = now;
    return (coh_counts){ now.write_trips - then.write_trips, now.read_trips - then.read_trips,
                         now.lines_written - then.lines_written, now.lines_read - then.lines_read };
}

static void expect_trips(fixture *f, uint64_t writes, uint64_t reads)
{
    coh_counts counts = spent(f, 0);
    assert_int_equal(counts.write_trips, writes);
    assert_int_equal(counts.read_trips, reads);
}

static void open_fixture(fixture *f)
{
    static const uint64_t sizes[TEST_RANKS] = { 0, 0, PART, 0, 0 };
    *f = (fixture){ 0 };
    test_window_open(&f->scene, COH_STRICT, 1, 0, sizes);
    f->origin = f->scene.windows[0];
    f->owner = f->scene.windows[OWNER];
    spent(f, 0);
    spent(f, OWNER);
}

static void operations_take_few_trips_in_strict(void **state)
{
    static const size_t element = sizeof(uint64_t);
    uint64_t words[16] = { 1 };
    coh_op sum = test_sum(&element);
    fixture f;
    cause why;
    (void) state;
    open_fixture(&f);
    assert_true(rma_lock_all(f.origin, 0, &why));
    expect_trips(&f, 1, 1);
    test_get(f.origin, OWNER, 8, words + 1, 100);
    expect_trips(&f, 0, 1);
    test_accumulate(f.origin, OWNER, 8, 8, &(coh_op){ .element = element }, NULL, words + 1);
    expect_trips(&f, 0, 1);
    test_put(f.origin, OWNER, 8, words, 8);
    assert_true(rma_flush(f.origin, OWNER, true, &why));
    expect_trips(&f, 3, 2);
    test_accumulate(f.origin, OWNER, 8, 8, &sum, words, words + 1);
    assert_true(rma_flush(f.origin, OWNER, true, &why));
    expect_trips(&f, 3, 2);
    /* Above, one read travels with the first write. After another host's turn it is made again. */
    assert_true(rma_lock_all(f.owner, 0, &why));
    test_put(f.owner, OWNER, 16, words, 8);
    assert_true(rma_unlock_all(f.owner, &why));
    test_put(f.origin, OWNER, 8, words, 8);
    expect_trips(&f, 3, 3);
    test_put(f.origin, OWNER, 0, words, sizeof words);
    test_put(f.origin, OWNER, 4096, words, sizeof words);
    assert_true(rma_flush(f.origin, OWNER, true, &why));
    expect_trips(&f, 2, 0);
    assert_true(rma_unlock_all(f.origin, &why));
    expect_trips(&f, 1, 0);

    assert_true(rma_lock(f.origin, OWNER, true, 0, &why));
    expect_trips(&f, 1, 2);
    test_put(f.origin, OWNER, 8, words, 8);
    expect_trips(&f, 0, 1);
    test_window_close(&f.scene);
}

static void flushes_follow_the_pieces_in_strict(void **state)
{
    enum { PIECES = 64 };
    struct iovec pieces[PIECES];
    uint64_t packed[PIECES] = { 0 };
    uint8_t *at = NULL;
    fixture f;
    cause why;
    (void) state;
    open_fixture(&f);
    assert_true(rma_lock(f.origin, OWNER, true, RMA_NO_CHECK, &why));
    assert_int_equal(rma_locate(f.origin, OWNER, (rma_reach){ 0, 0, PART }, &at, &why), 0);
    for (size_t stride = 16; stride <= 4096; stride *= 16) {
        size_t lines = stride < COH_LINE ? PIECES * stride / COH_LINE : PIECES;
        for (size_t i = 0; i < PIECES; i++)
            pieces[i] = (struct iovec){ at + i * stride, sizeof *packed };
        rma_get(f.origin, &(rma_target){ OWNER, pieces, PIECES }, packed);
        assert_int_equal(spent(&f, 0).lines_read, lines);
        rma_put(f.origin, &(rma_target){ OWNER, pieces, PIECES }, packed);
        coh_counts put = spent(&f, 0);
        assert_int_equal(put.lines_read, lines);
        assert_int_equal(put.lines_written, lines);
    }
    test_window_close(&f.scene);
}

static void the_owner_flushes_only_what_it_must_in_strict(void **state)
{
    enum { MARK_LINES = TEST_HOSTS * PART / BLOCK * sizeof(uint64_t) / COH_LINE };
    uint64_t word = 7;
    int origin = 0, owner = OWNER;
    fixture f;
    cause why;
    (void) state;
    open_fixture(&f);
    assert_true(rma_fence_arrive(f.owner, 0, &why));
    assert_int_equal(spent(&f, OWNER).lines_written, PART / COH_LINE);
    for (size_t round = 0; round < 3; round++) {
        assert_true(rma_post(f.owner, &origin, 1, RMA_NO_STORE, &why));
        coh_store_fence(&f.scene.views[OWNER].view); /* time passes, and the signal arrives */
        assert_true(rma_start(f.origin, &owner, 1, 0, &why));
        test_put(f.origin, OWNER, round * 100000, &word, sizeof word);
        assert_true(rma_complete(f.origin, &why));
        coh_store_fence(&f.scene.views[0].view);
        assert_true(rma_wait(f.owner, &why));
        coh_counts counts = spent(&f, OWNER);
        assert_int_equal(counts.lines_written, 1);
        assert_int_equal(counts.lines_read, 1 + MARK_LINES + BLOCK / COH_LINE);
    }
    assert_true(rma_fence_arrive(f.owner, RMA_NO_STORE, &why));
    rma_fence_depart(f.owner);
    coh_counts counts = spent(&f, OWNER);
    assert_int_equal(counts.lines_written, 0);
    assert_int_equal(counts.lines_read, MARK_LINES);
    test_window_close(&f.scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_take_few_trips_in_strict),
        cmocka_unit_test(flushes_follow_the_pieces_in_strict),
        cmocka_unit_test(the_owner_flushes_only_what_it_must_in_strict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
