/* Ranks, threads and hosts that meet on the same bytes, or that wait for each other. */
#include "tests/mpi/windows/windows.h"

#include <pthread.h>

static long fetch(const window *w, int target, MPI_Aint at, long operand, MPI_Op op)
{
    long old = 0;
    MPI_Fetch_and_op(&operand, &old, MPI_LONG, target, at, op, w->win);
    MPI_Win_flush(target, w->win);
    return old;
}

static void put_long(const window *w, int target, MPI_Aint at, long value)
{
    MPI_Put(&value, 1, MPI_LONG, target, at, 1, MPI_LONG, w->win);
    MPI_Win_flush(target, w->win);
}

static long get_long(const window *w, int target, MPI_Aint at)
{
    long value = 0;
    MPI_Get(&value, 1, MPI_LONG, target, at, 1, MPI_LONG, w->win);
    MPI_Win_flush(target, w->win);
    return value;
}

static MPI_Aint size_of_part(int rank)
{
    static const MPI_Aint sizes[] = { 13, 0, 1, 100001, 8 };
    return sizes[rank % COUNT_OF(sizes)];
}

/* All ranks add to the first word and to the last byte of every part that has them. */
void sums_on_unequal_parts(void)
{
    enum { ROUNDS = 40 };
    static const unsigned char one = 1;
    MPI_Aint size = size_of_part(world_rank);
    window w = new_window(MPI_COMM_WORLD, size, 1);
    CHECK_EQUAL((uintptr_t) w.base % 128, 0);
    MPI_Win_lock_all(0, w.win);
    for (int turn = 0; turn < ROUNDS * w.ranks; turn++) {
        int target = turn % w.ranks;
        if (size_of_part(target) >= 8)
            CHECK(fetch(&w, target, 0, 1, MPI_SUM) >= turn / w.ranks);
        if (size_of_part(target) % 8)
            MPI_Accumulate(&one, 1, MPI_UNSIGNED_CHAR, target, size_of_part(target) - 1, 1,
                           MPI_UNSIGNED_CHAR, MPI_SUM, w.win);
        MPI_Put(NULL, 0, MPI_BYTE, target, 0, 0, MPI_BYTE, w.win);
    }
    MPI_Win_unlock_all(w.win);
    const unsigned char *own = begin_own_access(&w);
    if (size >= 8)
        CHECK_EQUAL(*(const long *) w.base, ROUNDS * w.ranks);
    if (size % 8)
        CHECK_EQUAL(own[size - 1], ROUNDS * w.ranks % 256);
    end_own_access(&w);
    MPI_Win_free(&w.win);
}

void bytes_of_one_line(void)
{
    enum { LINE = 64, ROUNDS = 30 };
    window w = new_window(MPI_COMM_WORLD, LINE, 1);
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint8_t *bytes = new_pattern(LINE, round);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w.win);
        for (int at = w.rank; at < LINE; at += w.ranks)
            MPI_Put(bytes + at, 1, MPI_BYTE, 0, at, 1, MPI_BYTE, w.win);
        MPI_Win_unlock(0, w.win);
        begin_own_access(&w);
        if (w.rank == 0)
            CHECK_PATTERN(w.base, LINE, round);
        end_own_access(&w);
        free(bytes);
    }
    MPI_Win_free(&w.win);
}

/* Writers count up two words of rank 0, which no reader may see differ. */
void locks_exclude(void)
{
    enum { ROUNDS = 60, OTHER = 100 };
    window w = new_window(MPI_COMM_WORLD, (OTHER + 1) * sizeof(long), sizeof(long));
    long *own = w.base;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
        for (int at = 0; at <= OTHER; at += OTHER)
            if (w.rank == 0)
                own[at]++;
            else
                put_long(&w, 0, at, get_long(&w, 0, at) + 1);
        MPI_Win_unlock(0, w.win);
        bool all = (round + w.rank) % 2;
        CHECK_EQUAL(all ? MPI_Win_lock_all(0, w.win) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w.win),
                    0);
        CHECK_EQUAL(get_long(&w, 0, 0), get_long(&w, 0, OTHER));
        CHECK_EQUAL(all ? MPI_Win_unlock_all(w.win) : MPI_Win_unlock(0, w.win), 0);
    }
    begin_own_access(&w);
    CHECK_EQUAL(own[OTHER], w.rank == 0 ? ROUNDS * w.ranks : 0);
    end_own_access(&w);
    MPI_Win_free(&w.win);
}

/* A token goes round. Each rank waits for it on its own part, in each of three ways. */
void polls_end(void)
{
    window w = new_window(MPI_COMM_WORLD, 50000, sizeof(long));
    const volatile long *own = w.base;
    int next = (w.rank + 1) % w.ranks;
    MPI_Win_lock_all(0, w.win);
    for (long round = 1; round <= 12; round++) {
        if (w.rank == 0)
            fetch(&w, next, 0, 1, MPI_SUM);
        while (round % 3 == 0 && *own < round)
            MPI_Win_sync(w.win);
        while (round % 3 != 0 &&
               fetch(&w, w.rank, 0, 0, round % 3 == 1 ? MPI_NO_OP : MPI_SUM) < round)
            continue;
        if (w.rank != 0)
            fetch(&w, next, 0, 1, MPI_SUM);
    }
    MPI_Win_unlock_all(w.win);
    MPI_Win_free(&w.win);
}

/* MPI lets MPI_Win_test say no for a while, but programs expect yes after a barrier. */
void test_after_a_barrier(void)
{
    window w = new_window(MPI_COMM_WORLD, sizeof(long), sizeof(long));
    MPI_Group all, target, origins;
    MPI_Win_get_group(w.win, &all);
    MPI_Group_incl(all, 1, (int[]){ 0 }, &target);
    MPI_Group_excl(all, 1, (int[]){ 0 }, &origins);
    for (int round = 0; round < 200; round++) {
        int ended = 0;
        if (w.rank == 0) {
            MPI_Win_post(origins, 0, w.win);
        } else {
            MPI_Win_start(target, 0, w.win);
            MPI_Win_complete(w.win);
        }
        MPI_Barrier(w.comm);
        if (w.rank == 0)
            MPI_Win_test(w.win, &ended);
        CHECK_EQUAL(ended, w.rank == 0);
    }
    MPI_Group_free(&all);
    MPI_Group_free(&target);
    MPI_Group_free(&origins);
    MPI_Win_free(&w.win);
}

/* The flag comes only after a synchronous send, which the polling rank must answer. */
void polls_let_messages_through(void)
{
    window w = new_window(MPI_COMM_WORLD, sizeof(long), sizeof(long));
    int last = w.ranks - 1, message = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_lock_all(0, w.win);
    if (w.rank == 0) {
        MPI_Irecv(&message, 1, MPI_INT, last, 0, w.comm, &request);
        notify_outside_mpi(last);
        while (fetch(&w, 0, 0, 0, MPI_NO_OP) == 0)
            continue;
    } else if (w.rank == last) {
        await_notice_outside_mpi();
        MPI_Ssend(&last, 1, MPI_INT, 0, 0, w.comm);
        fetch(&w, 0, 0, 1, MPI_REPLACE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(message, w.rank == 0 ? last : 0);
    MPI_Win_unlock_all(w.win);
    MPI_Win_free(&w.win);
}

static void work_on_sleeper(const window *w, int sleeper, int size)
{
    void *sent = new_pattern(size, 5), *back = new_zeros(size);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, sleeper, 0, w->win);
    MPI_Put(sent, size, MPI_BYTE, sleeper, sizeof(long), size, MPI_BYTE, w->win);
    MPI_Win_unlock(sleeper, w->win);
    MPI_Win_lock_all(0, w->win);
    MPI_Get(back, size, MPI_BYTE, sleeper, sizeof(long), size, MPI_BYTE, w->win);
    CHECK_EQUAL(fetch(w, sleeper, 0, 7, MPI_SUM), 0);
    MPI_Win_unlock_all(w->win);
    CHECK_PATTERN(back, size, 5);
    free(sent);
    free(back);
}

/* The last rank stays outside MPI until rank 0 has finished whole epochs on it. */
void target_sleeps(void)
{
    enum { SIZE = 300001 };
    window w = new_window(MPI_COMM_WORLD, sizeof(long) + SIZE, 1);
    int sleeper = w.ranks - 1;
    if (w.rank == sleeper) {
        notify_outside_mpi(0);
        await_notice_outside_mpi();
    } else if (w.rank == 0) {
        await_notice_outside_mpi();
        work_on_sleeper(&w, sleeper, SIZE);
        notify_outside_mpi(sleeper);
    }
    const long *own = begin_own_access(&w);
    if (w.rank == sleeper) {
        CHECK_EQUAL(own[0], 7);
        CHECK_PATTERN(own + 1, SIZE, 5);
    }
    end_own_access(&w);
    MPI_Win_free(&w.win);
}

enum { THREADS = 3, THREAD_ROUNDS = 40 };

typedef struct {
    const window *w;
    int index;
} thread_task;

static void *add_everywhere(void *argument)
{
    const thread_task *task = argument;
    for (int round = 1; round <= THREAD_ROUNDS; round++)
        for (int target = 0; target < task->w->ranks; target++) {
            fetch(task->w, target, 0, 1, MPI_SUM);
            put_long(task->w, target, 1 + task->w->rank * THREADS + task->index, round);
        }
    return NULL;
}

/* A process holds one lock on a rank at most, so each thread has a target of its own. */
static void *count_under_lock(void *argument)
{
    const thread_task *task = argument;
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, task->index, 0, task->w->win);
        put_long(task->w, task->index, 0, get_long(task->w, task->index, 0) + 1);
        MPI_Win_unlock(task->index, task->w->win);
    }
    return NULL;
}

static void in_threads(const window *w, void *(*body)(void *task))
{
    pthread_t threads[THREADS];
    thread_task tasks[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tasks[i] = (thread_task){ w, i };
        CHECK_EQUAL(pthread_create(&threads[i], NULL, body, &tasks[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

void threads_share_a_window(void)
{
    CHECK(world_size >= THREADS);
    window w = new_window(MPI_COMM_WORLD, 20000, sizeof(long));
    MPI_Win_lock_all(0, w.win);
    in_threads(&w, add_everywhere);
    MPI_Win_unlock_all(w.win);
    in_threads(&w, count_under_lock);
    const long *own = begin_own_access(&w);
    CHECK_EQUAL(own[0], w.ranks * THREAD_ROUNDS * (THREADS + (w.rank < THREADS)));
    for (int i = 0; i < w.ranks * THREADS; i++)
        CHECK_EQUAL(own[1 + i], THREAD_ROUNDS);
    end_own_access(&w);
    MPI_Win_free(&w.win);
}

/* A created window. Rank 0 issues more operations than MPICH has requests, with no flush, to a
 * neighbour and to another host, both of which start late. */
void flood(void)
{
    enum { OPERATIONS = 300000 };
    static const int one = 1;
    int sum = 0;
    MPI_Win win;
    MPI_Win_create(&sum, sizeof sum, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (world_rank > 0)
        sleep_ms(300);
    for (int target = 1; world_rank == 0 && target < world_size; target++)
        for (int i = 0; i < OPERATIONS; i++)
            MPI_Accumulate(&one, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(sum, world_rank > 0 ? OPERATIONS : 0);
    MPI_Win_free(&win);
}

/* The last rank's part is above 4 GiB. Places 4 GiB apart must not be taken for each other. */
void beyond_4_gib(void)
{
    const MPI_Aint far = (MPI_Aint) 1 << 32, near = 24;
    window w = { .comm = MPI_COMM_WORLD, .rank = world_rank, .ranks = world_size };
    int last = w.ranks - 1;
    MPI_Win_allocate(w.rank == last ? far + 4096 : 0, 1, MPI_INFO_NULL, w.comm, &w.base, &w.win);
    if (w.rank == 0) {
        long both[2] = { 11, 22 };
        MPI_Datatype apart;
        MPI_Type_create_hvector(2, 1, far, MPI_LONG, &apart);
        MPI_Win_lock(MPI_LOCK_SHARED, last, 0, w.win);
        MPI_Put(both, 2, MPI_LONG, last, near, 1, committed(&apart), w.win);
        MPI_Win_flush(last, w.win);
        CHECK_EQUAL(fetch(&w, last, far + near, 100, MPI_SUM), 22);
        CHECK_EQUAL(get_long(&w, last, near), 11);
        MPI_Win_unlock(last, w.win);
        MPI_Type_free(&apart);
    }
    const char *own = begin_own_access(&w);
    if (w.rank == last) {
        CHECK_EQUAL(*(const long *) (own + near), 11);
        CHECK_EQUAL(*(const long *) (own + far + near), 122);
    }
    end_own_access(&w);
    MPI_Win_free(&w.win);
}
