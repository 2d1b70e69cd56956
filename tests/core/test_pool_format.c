/* Formatting: what it refuses, how it races, and that version 1 stays readable. */
#include "dax_alloc/allocator.h"
#include "dax_alloc/reclaim.h"
#include "dax_alloc/seat.h"
#include "dax_alloc/system.h"
#include "tests/core/support/pool_scene.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const dax_format_options SMALL = { .hosts = 8 }, FORCED = { .hosts = 8, .force = true };

static void write_at(const test_memory *memory, off_t offset, const void *bytes, size_t size)
{
    int file = open(memory->path, O_RDWR);
    assert_int_equal(pwrite(file, bytes, size, offset), size);
    close(file);
}

static void expect_format(test_memory *memory, const dax_format_options *format,
                          dax_format_result result, const char *words)
{
    cause why = { "" };
    dax_options options = test_pool_options(memory, COH_SOFTWARE, 9);
    if (dax_format(memory->path, format, &options, &why) != result)
        fail_msg("not the result %d: %s", result, why.text);
    test_expect_cause(&why, words);
}

static void expect_no_pool(test_memory *memory, const char *words)
{
    cause why;
    dax_options options = test_pool_options(memory, COH_SOFTWARE, 9);
    assert_null(dax_open(memory->path, &options, &why));
    test_expect_cause(&why, words);
}

static void refuses_one_stray_byte_anywhere(void **state)
{
    (void) state;
    static const off_t places[] = { 0, DAX_FORMAT_SPLITTER, 4096, 3000001, (8 << 20) + 4 };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        test_memory memory;
        struct stat before, after;
        char words[64];
        test_memory_create(&memory, (8 << 20) + 5, 1);
        write_at(&memory, places[i], "x", 1);
        stat(memory.path, &before);
        snprintf(words, sizeof words, "unknown data at offset %ld", places[i] / 8 * 8);
        expect_format(&memory, &(dax_format_options){ .size = 16 << 20 }, DAX_REFUSED, words);
        expect_no_pool(&memory, "is not formatted as a pool");
        stat(memory.path, &after);
        assert_int_equal(after.st_size, before.st_size);
        assert_int_equal(after.st_blocks, before.st_blocks);
        expect_format(&memory, &FORCED, DAX_FORMATTED, "");
        test_memory_destroy(&memory);
    }
}

static void names_famfs(void **state)
{
    (void) state;
    test_memory memory;
    test_memory_create(&memory, SCENE_BYTES, 1);
    write_at(&memory, 0, &(uint64_t){ 0x87b282ff }, 8);
    expect_format(&memory, &SMALL, DAX_REFUSED, "holds a famfs file system");
    test_memory_destroy(&memory);
}

static void rounds_or_refuses_odd_sizes(void **state)
{
    (void) state;
    test_memory memory;
    test_memory_create(&memory, 0, 1);
    expect_format(&memory, &SMALL, DAX_FORMAT_FAILED, "0 bytes are too small");
    expect_format(&memory, &(dax_format_options){ .size = (1 << 20) - 1 }, DAX_FORMAT_FAILED,
                  "1048575 bytes are too small for a pool: it needs at least 1 MiB");
    expect_format(&memory, &(dax_format_options){ .size = 1 << 20, .hosts = 4096 },
                  DAX_FORMAT_FAILED, "too small for the tables of 4096 hosts");
    expect_format(&memory, &(dax_format_options){ .size = INT64_MAX }, DAX_FORMAT_FAILED, "pool");
    expect_format(&memory, &(dax_format_options){ .size = 2000000 }, DAX_FORMATTED, "");
    dax_pool *pool = test_pool_open(&memory, COH_SOFTWARE, 0);
    assert_int_equal(dax_view(pool)->size, 1998848);
    dax_close(pool);
    test_memory_destroy(&memory);
}

static void replaces_a_pool_only_when_it_is_idle_or_forced(void **state)
{
    pool_scene s;
    cause why;
    dax_object object;
    const dax_format_options capped = { .hosts = 8, .job_cap = 65536 };
    scene_open(&s, test_mode(state), 1, NULL);
    expect_format(&s.memory, &SMALL, DAX_KEPT, "");
    dax_job *job = test_job_create(s.pools[1]);
    expect_format(&s.memory, &SMALL, DAX_REFUSED, "1 live job, on host host1");
    expect_format(&s.memory, &capped, DAX_REFUSED, "1 live job");
    test_object_create(job, "unharmed", 1, 1);
    test_job_leave(job);

    expect_format(&s.memory, &capped, DAX_FORMATTED, "");
    assert_null(dax_job_create(s.pools[2], &why)); /* which had read the old header */
    test_expect_cause(&why, "was formatted again");
    scene_reboot(&s, 1);
    job = test_job_create(s.pools[1]);
    expect_format(&s.memory, &FORCED, DAX_FORMATTED, "");
    assert_int_equal(dax_object_create(job, "late", 1, 1, &object, &why), DAX_FAILED);
    test_expect_cause(&why, "was formatted again");
    assert_false(dax_job_leave(job, &why));
    scene_expect_empty(&s);
    scene_close(&s);
}

static void format_now(void *context)
{
    expect_format(context, &FORCED, DAX_FORMATTED, "");
}

static void a_waiting_host_notices_a_reformat(void **state)
{
    pool_scene s;
    cause why;
    scene_open(&s, test_mode(state), 1, NULL);
    dax_snapshot *held = dax_allocator_enter(s.pools[0], &why);
    s.pools[1]->options.progress = (coh_progress){ format_now, &s.memory };
    assert_null(dax_job_create(s.pools[1], &why));
    test_expect_cause(&why, "was formatted again");
    dax_allocator_exit(s.pools[0], held);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void leave_dirty_lines(pool_scene *s, void *context)
{
    (void) context;
    cause why;
    dax_object object;
    dax_job *job = dax_job_create(victim_open(s, 0), &why);
    victim_check(dax_object_create(job, "old", 4096, 1, &object, &why) == DAX_ALLOCATED, &why);
    memset(dax_view(job->pool)->base + object.offset, 0xdd, 4096);
}

static void a_forced_format_drops_this_hosts_lines_in_strict(void **state)
{
    (void) state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        pool_scene s;
        cause why;
        scene_open(&s, COH_STRICT, seed, NULL);
        scene_kill(&s, UINT32_MAX, leave_dirty_lines, NULL);
        assert_int_equal(dax_format(s.memory.path, &FORCED, &s.options[0], &why), DAX_FORMATTED);
        assert_false(dax_tables_current(&s.pools[2]->tables, &why));
        const coh_view *old = dax_view(s.pools[0]), *new = dax_view(s.pools[1]);
        uint64_t offset = s.pools[0]->tables.header.data_offset;
        coh_zero(new, new->base + offset, 4096);
        coh_store_fence(new);
        coh_acquire(old, old->base + offset, 4096);
        assert_null(memchr(old->base + offset, 0xdd, 4096));
        scene_close(&s);
    }
}

static void a_forced_format_leaves_no_old_byte_in_the_tables_in_strict(void **state)
{
    (void) state;
    static uint64_t junk[SCENE_BYTES / sizeof(uint64_t)];
    memset(junk, 0xdd, sizeof junk);
    for (uint64_t seed = 0; seed < 8; seed++) {
        pool_scene s = { 0 };
        cause why;
        test_memory_create(&s.memory, SCENE_BYTES, seed);
        write_at(&s.memory, 0, junk, sizeof junk);
        s.options[0] = test_pool_options(&s.memory, COH_STRICT, 0);
        assert_int_equal(dax_format(s.memory.path, &FORCED, &s.options[0], &why), DAX_FORMATTED);
        s.pools[0] = test_pool_open(&s.memory, COH_SOFTWARE, 1);
        const dax_tables *tables = &s.pools[0]->tables;
        assert_null(memmem(tables->view.base, tables->layout.end, junk, sizeof *junk));
        scene_close(&s);
    }
}

enum { RACERS = 3 };

typedef struct {
    test_memory memory;
    unsigned winners;
    uint8_t seen[RACERS][DAX_UUID_BYTES];
} race;

static void format_and_look(void *context, size_t host)
{
    race *r = context;
    cause why;
    dax_options options = test_pool_options(&r->memory, COH_STRICT, (unsigned) host);
    for (uint64_t pause = host == 2 ? r->memory.seed % 4 * r->memory.seed * 8 : 0; pause > 0;
         pause--)
        test_yield(NULL);
    dax_format_result result = dax_format(r->memory.path, &SMALL, &options, &why);
    test_expect(result == DAX_FORMATTED || result == DAX_KEPT, &why);
    r->winners += result == DAX_FORMATTED;
    dax_pool *pool = test_pool_open_with(&r->memory, &options);
    memcpy(r->seen[host], dax_uuid(pool), DAX_UUID_BYTES);
    dax_snapshot *snapshot = dax_look(pool, DAX_WITH_OBJECTS, &why);
    test_expect(snapshot, &why);
    dax_snapshot_free(snapshot);
    dax_close(pool);
}

static void racing_formats_give_one_identity_in_strict(void **state)
{
    (void) state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        race r = { 0 };
        test_memory_create(&r.memory, SCENE_BYTES, seed);
        test_run_tasks(RACERS, format_and_look, &r, seed);
        assert_int_equal(r.winners, 1);
        for (size_t host = 1; host < RACERS; host++)
            assert_memory_equal(r.seen[host], r.seen[0], DAX_UUID_BYTES);
        test_memory_destroy(&r.memory);
    }
}

static void format_as_host_0(pool_scene *s, void *context)
{
    (void) context;
    cause why;
    victim_check(dax_format(s->memory.path, &SMALL, &s->options[0], &why) == DAX_FORMATTED, &why);
}

/* Returns false if the format ended before that step. */
static bool interrupt_format(unsigned step, uint64_t seed)
{
    pool_scene s = { 0 };
    cause why;
    test_memory_create(&s.memory, SCENE_BYTES, seed);
    s.options[0] = test_pool_options(&s.memory, COH_STRICT, 0);
    s.options[0].lock_seconds = 0;
    bool killed = scene_kill(&s, step, format_as_host_0, NULL);
    s.pools[0] = dax_open(s.memory.path, &s.options[0], &why);
    if (!s.pools[0]) {
        bool begun = strstr(why.text, "its format was interrupted");
        if (begun)
            assert_int_not_equal(dax_format(s.memory.path, &SMALL, &s.options[0], &why),
                                 DAX_FORMATTED);
        test_expect(dax_format(s.memory.path, begun ? &FORCED : &SMALL, &s.options[0], &why) <=
                        DAX_KEPT,
                    &why);
    }
    scene_expect_empty(&s);
    scene_close(&s);
    return killed;
}

/* The long middle of a format is all alike, so there it takes larger strides. */
static void an_interrupted_format_is_no_pool_and_can_be_redone_in_strict(void **state)
{
    (void) state;
    unsigned end = 0;
    while (interrupt_format(end, end))
        end += end < 24 ? 1 : 97;
    while (!interrupt_format(end - 1, 0))
        end--;
    for (unsigned seed = 0; seed < 32; seed++)
        interrupt_format(end - 1 - seed % 8, seed);
}

/* The image was written by the first release. It must never be made anew. */
static void unpack_version_1(test_memory *memory)
{
    static uint8_t image[SCENE_BYTES];
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/data/pool-version-1.gz",
             (int) (strrchr(__FILE__, '/') - __FILE__), __FILE__);
    gzFile packed = gzopen(path, "rb");
    assert_non_null(packed);
    assert_int_equal(gzread(packed, image, sizeof image), sizeof image);
    gzclose(packed);
    test_memory_create(memory, sizeof image, 1);
    write_at(memory, 0, image, sizeof image);
}

static void expect_version_1_tables(const dax_pool *pool, const dax_snapshot *snapshot)
{
    const dax_header *header = &pool->tables.header;
    assert_string_equal(dax_uuid_format(header->uuid).text, "df9c2632-6fd1-42c9-a552-237402f517d6");
    assert_int_equal(header->size, 1 << 20);
    assert_int_equal(header->job_cap, 512 << 10);
    assert_int_equal(header->mode, COH_HARDWARE);
    assert_int_equal(header->seats, 16);
    assert_string_equal(snapshot->jobs[0].program, "solver");
    assert_string_equal(snapshot->jobs[0].batch_job, "4711");
    assert_int_equal(dax_job_bytes(snapshot, 0), 3 * 4096);

    /* Releases must agree on a seat's key, which also names its kernel locks. */
    dax_host alpha = { .boot = { 1 }, .assigned = true };
    dax_digest(alpha.id, "alpha", 5);
    dax_seat expected = dax_seat_describe(&alpha, 42, false);
    int seat = dax_find_seat(snapshot, expected.key);
    assert_true(dax_has_lease(snapshot, seat, 0));
    assert_string_equal(snapshot->seats[seat].record.name, "alpha");
    assert_int_equal(dax_allocator_holder(pool, snapshot), seat);
}

static void version_1_stays_readable(void **state)
{
    pool_scene s = { 0 };
    cause why;
    dax_object found = { 0 };
    unpack_version_1(&s.memory);
    s.pools[0] = test_pool_open(&s.memory, test_mode(state), 0);
    dax_snapshot *snapshot = scene_look(&s, 0);
    expect_version_1_tables(s.pools[0], snapshot);
    test_expect(dax_condemn(s.pools[0], "alpha", &why), &why);
    dax_job *job = dax_job_join(s.pools[0], &snapshot->jobs[0].id, &why);
    test_expect(job && dax_object_find(job, "window", &found, &why), &why);
    const coh_view *view = dax_view(s.pools[0]);
    coh_acquire(view, view->base + found.offset, found.size);
    assert_string_equal((char *) view->base + found.offset, "written by version 1");
    assert_int_equal(test_object_create(job, "new", 1, 1).offset, found.offset - 4096);
    test_job_leave(job);
    test_expect(dax_condemn(s.pools[0], "beta", &why) && dax_collect(s.pools[0], &why), &why);
    dax_snapshot_free(snapshot);
    scene_expect_empty(&s);
    scene_close(&s);
}

static void later_versions_are_told_apart(void **state)
{
    (void) state;
    pool_scene s;
    scene_open(&s, COH_SOFTWARE, 1, NULL);
    for (int change = 0; change < 3; change++) {
        dax_header header = s.pools[0]->tables.header;
        header.version += change == 0;
        header.features |= change == 1;
        header.reserved[9] = change == 2;
        header.checksum = dax_header_checksum(&header);
        write_at(&s.memory, 0, &header, sizeof header);
        if (change < 2) {
            expect_no_pool(&s.memory, "upgrade cxlmpi");
            expect_format(&s.memory, &SMALL, DAX_REFUSED, "format version");
        }
    }
    scene_expect_empty(&s);
    scene_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_one_stray_byte_anywhere),
        cmocka_unit_test(names_famfs),
        cmocka_unit_test(rounds_or_refuses_odd_sizes),
        TEST_IN_ALL_MODES(replaces_a_pool_only_when_it_is_idle_or_forced),
        TEST_IN_ALL_MODES(a_waiting_host_notices_a_reformat),
        cmocka_unit_test(a_forced_format_drops_this_hosts_lines_in_strict),
        cmocka_unit_test(a_forced_format_leaves_no_old_byte_in_the_tables_in_strict),
        cmocka_unit_test(racing_formats_give_one_identity_in_strict),
        cmocka_unit_test(an_interrupted_format_is_no_pool_and_can_be_redone_in_strict),
        TEST_IN_ALL_MODES(version_1_stays_readable),
        cmocka_unit_test(later_versions_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
