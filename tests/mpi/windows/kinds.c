/* Which kind of window a program gets, what it is told of it, and what is refused. */
#include "tests/mpi/windows/windows.h"

#include <stdio.h>

static bool is_direct(MPI_Win win)
{
    char value[16];
    int found = 0;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, "cxl_window", sizeof value - 1, value, &found);
    MPI_Info_free(&info);
    CHECK(found && (strcmp(value, "direct") == 0 || strcmp(value, "relayed") == 0));
    return value[0] == 'd';
}

static void *attribute(MPI_Win win, int key)
{
    void *value = NULL;
    int found = 0;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static bool is_unified(MPI_Win win)
{
    return *(int *) attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED;
}

/* Owners store beside the word that others put, and neither side calls anything that would join two
 * copies of a window. */
static void rely_on_unified(const window *w)
{
    volatile long *own = w->base;
    int next = (w->rank + 1) % w->ranks;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    for (long round = 1; round < 20; round++) {
        long seen = 0;
        own[1] = round;
        MPI_Put(&round, 1, MPI_LONG, next, 0, 1, MPI_LONG, w->win);
        MPI_Win_flush(next, w->win);
        MPI_Barrier(w->comm);
        CHECK_EQUAL(own[0], round);
        MPI_Get(&seen, 1, MPI_LONG, next, 1, 1, MPI_LONG, w->win);
        MPI_Win_flush(next, w->win);
        CHECK_EQUAL(seen, round);
        MPI_Barrier(w->comm);
    }
    MPI_Win_unlock_all(w->win);
}

/* Prints the kind and the model. */
void model_is_true(void)
{
    window w = new_window(MPI_COMM_WORLD, 2 * sizeof(long), sizeof(long));
    CHECK(attribute(w.win, MPI_WIN_BASE) == w.base);
    CHECK_EQUAL(*(MPI_Aint *) attribute(w.win, MPI_WIN_SIZE), 2 * sizeof(long));
    CHECK_EQUAL(*(int *) attribute(w.win, MPI_WIN_DISP_UNIT), sizeof(long));
    CHECK_EQUAL(*(int *) attribute(w.win, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_ALLOCATE);
    if (is_unified(w.win))
        rely_on_unified(&w);
    if (w.rank == 0)
        printf("%s %s\n", is_direct(w.win) ? "direct" : "relayed",
               is_unified(w.win) ? "unified" : "separate");
    MPI_Win_free(&w.win);
}

void unified_for_granted(void)
{
    window w = new_window(MPI_COMM_WORLD, 2 * sizeof(long), sizeof(long));
    rely_on_unified(&w);
    MPI_Win_free(&w.win);
}

static void expect_error(int error, int expected_class, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int error_class = 0, length = 0;
    MPI_Error_class(error, &error_class);
    MPI_Error_string(error, text, &length);
    if (error_class != expected_class || !strstr(text, words))
        FAIL_TEST("expected class %d and '%s', got class %d: %s", expected_class, words,
                  error_class, text);
}

/* Rank 0 gives one value, and the others another. */
static int allocate_with(const char *first, const char *others, MPI_Win *win)
{
    void *base = NULL;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cxl_window", world_rank == 0 ? first : others);
    int error = MPI_Win_allocate(8, 1, info, MPI_COMM_WORLD, &base, win);
    MPI_Info_free(&info);
    return error;
}

/* One direct window and two relayed ones. */
void info_key_chooses(void)
{
    static const char *const values[][2] = { { "direct", " Direct" },
                                             { "relayed", "relayed" },
                                             { "direct", "relayed" } };
    MPI_Win win;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        allocate_with(values[i][0], values[i][1], &win);
        CHECK_EQUAL(is_direct(win), i == 0);
        MPI_Win_free(&win);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    expect_error(allocate_with("quick", "direct", &win), MPI_ERR_INFO_VALUE,
                 world_rank == 0 ? "quick" : "another rank");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

/* Only rank 0 asks for too much. */
void absurd_size_is_refused(void)
{
    MPI_Aint size = world_rank == 0 ? (MPI_Aint) 1 << 62 : 8;
    MPI_Comm host;
    MPI_Win win;
    void *base = NULL;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    expect_error(MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                 MPI_ERR_NO_MEM, "more than its host's memory");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_AINT, MPI_MAX, MPI_COMM_WORLD);
    expect_error(MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, host, &base, &win), MPI_ERR_NO_MEM,
                 "more than its host's memory");
    MPI_Comm_free(&host);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

/* A created window and a dynamic one. */
void other_flavors(void)
{
    static long memory[2];
    window w = { .comm = MPI_COMM_WORLD, .rank = world_rank, .ranks = world_size, .base = memory };
    MPI_Win_create(memory, sizeof memory, sizeof(long), MPI_INFO_NULL, w.comm, &w.win);
    CHECK(!is_direct(w.win) && is_unified(w.win));
    rely_on_unified(&w);
    MPI_Win_free(&w.win);

    MPI_Aint mine = 0, theirs = 0;
    long value = -1;
    int next = (w.rank + 1) % w.ranks;
    MPI_Win_create_dynamic(MPI_INFO_NULL, w.comm, &w.win);
    CHECK(!is_direct(w.win) && is_unified(w.win));
    MPI_Win_attach(w.win, memory, sizeof memory);
    MPI_Get_address(memory, &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, (w.rank + w.ranks - 1) % w.ranks, 0, &theirs, 1, MPI_AINT,
                 next, 0, w.comm, MPI_STATUS_IGNORE);
    MPI_Win_fence(0, w.win);
    MPI_Put(&value, 1, MPI_LONG, next, theirs, 1, MPI_LONG, w.win);
    MPI_Win_fence(0, w.win);
    CHECK_EQUAL(memory[0], -1);
    MPI_Win_detach(w.win, memory);
    MPI_Win_free(&w.win);
}

/* For a pool of 64 MiB: one window that does not fit, and then six that fit only one after another.
 */
void too_large_then_fitting(void)
{
    for (int i = 0; i < 7; i++) {
        MPI_Aint size = world_rank > 0 ? 16 : (i == 0 ? 65 : 12) << 20;
        window w = new_window(MPI_COMM_WORLD, size, sizeof(long));
        CHECK_EQUAL(is_direct(w.win), i > 0);
        if (i == 0)
            rely_on_unified(&w);
        MPI_Win_free(&w.win);
    }
}

/* Prints the size of each host's communicator, and makes one shared window on each. */
void shared_stays_on_a_host(void)
{
    window w = { 0 };
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &w.comm);
    MPI_Comm_rank(w.comm, &w.rank);
    MPI_Comm_size(w.comm, &w.ranks);
    MPI_Win_allocate_shared(2 * sizeof(long), sizeof(long), MPI_INFO_NULL, w.comm, &w.base, &w.win);
    CHECK(!is_direct(w.win));
    rely_on_unified(&w);
    if (w.rank == 0)
        printf("rank %d leads %d\n", world_rank, w.ranks);
    MPI_Win_free(&w.win);
    MPI_Comm_free(&w.comm);
}

enum { WORDS = 4 };

static window new_returning_window(void)
{
    window w = new_window(MPI_COMM_WORLD, WORDS * sizeof(long), sizeof(long));
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    return w;
}

static void check_untouched_and_free(window *w)
{
    const long *own = begin_own_access(w);
    for (int i = 0; i < WORDS; i++)
        CHECK_EQUAL(own[i], 0);
    end_own_access(w);
    CHECK_EQUAL(MPI_Win_free(&w->win), MPI_SUCCESS);
}

static void reach_too_far(MPI_Win win, int target, long *data)
{
    MPI_Datatype strided, backwards;
    MPI_Request request;
    MPI_Type_vector(2, 1, WORDS, MPI_LONG, &strided);
    MPI_Type_vector(2, 1, -2, MPI_LONG, &backwards);
    expect_error(MPI_Put(data, 2, MPI_LONG, target, WORDS - 1, 2, MPI_LONG, win), MPI_ERR_RMA_RANGE,
                 "bytes 24 to 39 of a target whose window has 32 bytes");
    expect_error(MPI_Put(data, 2, MPI_LONG, target, 0, 1, committed(&strided), win),
                 MPI_ERR_RMA_RANGE, "bytes 0 to 39");
    expect_error(
        MPI_Accumulate(data, 2, MPI_LONG, target, 1, 1, committed(&backwards), MPI_SUM, win),
        MPI_ERR_RMA_RANGE, "bytes -8 to 15");
    expect_error(MPI_Rget(data, 1, MPI_LONG, target, WORDS, 1, MPI_LONG, win, &request),
                 MPI_ERR_RMA_RANGE, "bytes 32 to 39");
    expect_error(
        MPI_Fetch_and_op(data, data + 1, MPI_LONG, target, (MPI_Aint) 1 << 61, MPI_SUM, win),
        MPI_ERR_RMA_RANGE, "far outside");
    MPI_Type_free(&strided);
    MPI_Type_free(&backwards);
}

/* For one rank on each host. */
void misuse_is_refused(void)
{
    window w = new_returning_window();
    long data[2] = { 1, 2 };
    int target = (w.rank + 1) % w.ranks;
    expect_error(MPI_Put(data, 1, MPI_LONG, target, 0, 1, MPI_LONG, w.win), MPI_ERR_RMA_SYNC, "");
    expect_error(MPI_Win_flush(target, w.win), MPI_ERR_RMA_SYNC, "");
    expect_error(MPI_Win_complete(w.win), MPI_ERR_RMA_SYNC, "");
    expect_error(MPI_Win_wait(w.win), MPI_ERR_RMA_SYNC, "");
    MPI_Win_lock(MPI_LOCK_SHARED, w.rank, 0, w.win);
    expect_error(MPI_Win_unlock(target, w.win), MPI_ERR_RMA_SYNC, "has not locked");
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w.win);
    expect_error(MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w.win), MPI_ERR_RMA_SYNC, "");
    expect_error(MPI_Win_fence(0, w.win), MPI_ERR_RMA_SYNC, "");
    expect_error(MPI_Win_free(&w.win), MPI_ERR_RMA_SYNC, "");
    reach_too_far(w.win, target, data);
    MPI_Win_unlock(target, w.win);
    MPI_Win_unlock(w.rank, w.win);
    check_untouched_and_free(&w);
}

/* Two direct windows. */
void mismatches_are_refused(void)
{
    window w = new_returning_window();
    long data[2] = { 1, 2 };
    MPI_Win_lock_all(0, w.win);
    expect_error(MPI_Put(data, 2, MPI_LONG, 0, 0, 1, MPI_LONG, w.win), MPI_ERR_TRUNCATE,
                 "moves 16 bytes, and its target buffer holds 8");
    expect_error(MPI_Get(data, 1, MPI_LONG, 0, 0, 2, MPI_LONG, w.win), MPI_ERR_TRUNCATE,
                 "its result buffer holds 8");
    /* From 4.2 on, MPICH finds this one before the netmod does. */
    bool by_mpich = MPICH_NUMVERSION >= MPICH_CALC_VERSION(4, 2, 0, 0, 0);
    expect_error(MPI_Accumulate(data, 1, MPI_LONG, 0, 0, 1, MPI_DOUBLE, MPI_SUM, w.win),
                 MPI_ERR_TYPE, by_mpich ? "does not match" : "the same predefined datatype");
    expect_error(MPI_Accumulate(data, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_BXOR, w.win),
                 MPI_ERR_OP, "MPI_BXOR");
    MPI_Win_unlock_all(w.win);
    CHECK(data[0] == 1 && data[1] == 2);
    check_untouched_and_free(&w);

    MPI_Comm alone;
    MPI_Group world;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank == 0 ? 0 : MPI_UNDEFINED, 0, &alone);
    if (world_rank > 0)
        return;
    w = new_window(alone, 0, 1);
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    expect_error(MPI_Win_post(world, 0, w.win), MPI_ERR_GROUP,
                 "rank 1 of the group is not a member");
    MPI_Group_free(&world);
    MPI_Win_free(&w.win);
    MPI_Comm_free(&alone);
}
