/* Traffic of a known size between all ranks, and what goes wrong where routes meet. */
#include "tests/mpi/support/messages.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20 };

static void exchange_with_all(int size)
{
    for (int step = 1; step < world_size; step++) {
        int target = (world_rank + step) % world_size;
        int source = (world_rank + world_size - step) % world_size;
        MPI_Request request;
        void *out = new_pattern(size, world_rank * world_size + target);
        MPI_Isend(out, size, MPI_BYTE, target, 0, MPI_COMM_WORLD, &request);
        receive_pattern(size, source * world_size + world_rank, source, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(out);
    }
}

static void one_mebibyte_each(void)
{
    exchange_with_all(MEBIBYTE);
}

static void many_mebibytes_each(void)
{
    exchange_with_all(16 * MEBIBYTE);
}

/* Each rank puts a mebibyte to the next, and gets it back. */
static void one_mebibyte_there_and_back(void)
{
    MPI_Win window;
    int next = (world_rank + 1) % world_size;
    void *memory = new_zeros(MEBIBYTE), *in = new_zeros(MEBIBYTE);
    void *out = new_pattern(MEBIBYTE, world_rank);
    MPI_Win_create(memory, MEBIBYTE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, MEBIBYTE, MPI_BYTE, next, 0, MEBIBYTE, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Get(in, MEBIBYTE, MPI_BYTE, next, 0, MEBIBYTE, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    CHECK_PATTERN(in, MEBIBYTE, world_rank);
    MPI_Win_free(&window);
    free(memory);
    free(in);
    free(out);
}

static void one_mebibyte_in_parts(void)
{
    enum { PARTS = 4 };
    MPI_Request request;
    void *data = new_pattern(MEBIBYTE, is_sender());
    if (is_sender())
        MPI_Psend_init(data, PARTS, MEBIBYTE / PARTS, MPI_BYTE, partner(), 0, MPI_COMM_WORLD,
                       MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, PARTS, MEBIBYTE / PARTS, MPI_BYTE, partner(), 0, MPI_COMM_WORLD,
                       MPI_INFO_NULL, &request);
    MPI_Start(&request);
    /* By now the receiver is ready, so MPI_Pready itself sends. */
    exchange_with_all(0);
    exchange_with_all(0);
    if (is_sender())
        MPI_Pready_range(0, PARTS - 1, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK_PATTERN(data, MEBIBYTE, true);
    free(data);
}

/* Each replaces less than the one before, so the window shows if any has passed another. */
static void accumulates_keep_their_order(void)
{
    enum { STEPS = 20, LARGEST = 1 << STEPS };
    MPI_Win window;
    uint8_t *memory = new_zeros(LARGEST), *out[STEPS];
    int next = (world_rank + 1) % world_size;
    MPI_Win_create(memory, LARGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    for (int i = 0; i < STEPS; i++) {
        out[i] = new_pattern(LARGEST >> i, i);
        MPI_Accumulate(out[i], LARGEST >> i, MPI_UINT8_T, next, 0, LARGEST >> i, MPI_UINT8_T,
                       MPI_REPLACE, window);
    }
    MPI_Win_fence(0, window);
    for (int i = 0; i < STEPS; i++) {
        for (int at = LARGEST >> (i + 1); at < LARGEST >> i; at++)
            CHECK_EQUAL(memory[at], out[i][at]);
        free(out[i]);
    }
    MPI_Win_free(&window);
    free(memory);
}

static void window_starts_inside_a_page(void)
{
    static _Alignas(4096) int page[1024];
    MPI_Win window;
    int *base = &page[100], *told = NULL, found;
    int next = (world_rank + 1) % world_size;
    MPI_Win_create(base, sizeof *base, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_get_attr(window, MPI_WIN_BASE, &told, &found);
    CHECK(found && told == base);
    MPI_Win_fence(0, window);
    int value = next + 1;
    MPI_Put(&value, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    CHECK_EQUAL(*base, world_rank + 1);
    CHECK_EQUAL(page[0], 0);
}

static void many_flushes(void)
{
    enum { ROUNDS = 30000 };
    MPI_Win window;
    int cell = 0, next = (world_rank + 1) % world_size;
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock_all(0, window);
    for (int round = 1, back; round <= ROUNDS; round++) {
        MPI_Put(&round, 1, MPI_INT, next, 0, 1, MPI_INT, window);
        MPI_Win_flush(next, window);
        MPI_Get(&back, 1, MPI_INT, next, 0, 1, MPI_INT, window);
        MPI_Win_flush_all(window);
        CHECK_EQUAL(back, round);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    CHECK_EQUAL(cell, ROUNDS);
}

/* Rank 0 has a neighbour on its host, and the last rank is on another. The large message from afar
 * has matched, but not arrived, when the receive is cancelled or the neighbour's message comes. */
static void wildcard_that_has_half_matched(void)
{
    int far = world_size - 1;
    for (int cancel = 0; cancel < 2; cancel++) {
        MPI_Request request;
        MPI_Status status;
        int flag = 0;
        void *buffer = world_rank == 0 ? new_guarded(MEBIBYTE) : new_pattern(MEBIBYTE, far);
        exchange_with_all(1);
        if (world_rank == far) {
            MPI_Isend(buffer, MEBIBYTE, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &request);
            notify(1);
            sleep_ms(300);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else if (world_rank == 1) {
            await_notice(far);
            await_notice(0);
            send_pattern(1, 1, 0, 1, MPI_COMM_WORLD);
        }
        if (world_rank != 0) {
            free(buffer);
            continue;
        }
        MPI_Probe(far, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(buffer, MEBIBYTE, MPI_BYTE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request);
        if (cancel)
            MPI_Cancel(&request);
        notify(1);
        MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &flag);
        CHECK(!flag);
        check_received(buffer, MEBIBYTE, far, &status);
        receive_pattern(1, 1, 1, 1, MPI_COMM_WORLD);
    }
}

/* More messages than MPICH has request handles, to a rank that polls for as long as they come. */
static void flood_the_last_rank(void)
{
    enum { MESSAGES = 300000, QUIET_MS = 1000 };
    int last = world_size - 1, found = 0;
    if (world_rank == 0)
        for (int i = 0; i < MESSAGES; i++)
            MPI_Send(&i, 1, MPI_INT, last, 0, MPI_COMM_WORLD);
    if (world_rank != last)
        return;
    for (size_t heap = 0; heap != mallinfo2().uordblks;) {
        heap = mallinfo2().uordblks;
        for (double start = MPI_Wtime(); MPI_Wtime() < start + QUIET_MS / 1e3;)
            MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    }
    for (int i = 0, number; i < MESSAGES; i++) {
        MPI_Recv(&number, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
    }
}

static void last_rank_exits(void)
{
    if (world_rank == world_size - 1)
        exit(3);
    await_notice(world_size - 1);
}

static void print_place(void)
{
    printf("rank %d of %d\n", world_rank, world_size);
}

static void print_environment(void)
{
    for (char **entry = environ; world_rank == 0 && *entry; entry++)
        puts(*entry);
}

/* Keeps the job's space in the pool. */
static void hold(void)
{
    if (world_rank != 0)
        return;
    puts("holding");
    await_notice_outside_mpi();
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        TEST_CASE(one_mebibyte_each),
        TEST_CASE(many_mebibytes_each),
        TEST_CASE(one_mebibyte_there_and_back),
        TEST_CASE(one_mebibyte_in_parts),
        TEST_CASE(accumulates_keep_their_order),
        TEST_CASE(window_starts_inside_a_page),
        TEST_CASE(many_flushes),
        TEST_CASE(wildcard_that_has_half_matched),
        TEST_CASE(flood_the_last_rank),
        TEST_CASE(last_rank_exits),
        TEST_CASE(print_place),
        TEST_CASE(print_environment),
        TEST_CASE(hold),
    };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
