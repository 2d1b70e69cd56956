/* More traffic than the queues hold, and receivers that are late, asleep or busy. */
#include "tests/mpi/support/messages.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int count;
    void **buffers;
    MPI_Request *requests;
} burst;

/* A size of 0 stands for random ones. */
static int burst_size(int size, int index)
{
    return size > 0 ? size : random_size(&(uint64_t){ index });
}

static burst start_burst(int count, int size, int target)
{
    burst b = { count, new_zeros(count * sizeof(void *)), new_zeros(count * sizeof(MPI_Request)) };
    for (int i = 0; i < count; i++) {
        b.buffers[i] = new_pattern(burst_size(size, i), i);
        MPI_Isend(b.buffers[i], burst_size(size, i), MPI_BYTE, target, 0, MPI_COMM_WORLD,
                  &b.requests[i]);
    }
    return b;
}

static void finish_burst(burst b)
{
    for (int i = 0; i < b.count; i++) {
        MPI_Wait(&b.requests[i], MPI_STATUS_IGNORE);
        free(b.buffers[i]);
    }
    free(b.buffers);
    free(b.requests);
}

static void receive_burst(int count, int size, int source)
{
    for (int i = 0; i < count; i++)
        receive_pattern(burst_size(size, i), i, source, 0, MPI_COMM_WORLD);
}

static void both_send_first(void)
{
    burst b = start_burst(3000, 0, partner());
    receive_burst(3000, 0, partner());
    finish_burst(b);
}

/* The ranks of a host share an inbox at the receiver. */
static void all_send_to_a_slow_receiver(void)
{
    if (world_rank != 0) {
        finish_burst(start_burst(1000, 0, 0));
        return;
    }
    for (int source = world_size - 1; source > 0; source--) {
        sleep_ms(50);
        receive_burst(1000, 0, source);
    }
}

/* More messages than MPICH has request handles. */
static void flood(void (*delay)(void))
{
    if (!is_sender())
        delay();
    for (int i = 0; i < 300000; i++) {
        int number = i;
        if (is_sender())
            MPI_Send(&number, 1, MPI_INT, partner(), 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&number, 1, MPI_INT, partner(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
    }
}

static void sleep_a_while(void)
{
    sleep_ms(500);
}

static void poll_a_while(void)
{
    for (double start = MPI_Wtime(); MPI_Wtime() < start + 2;) {
        int found;
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
    }
}

static void flood_a_late_receiver(void)
{
    flood(sleep_a_while);
}

static void flood_a_busy_receiver(void)
{
    flood(poll_a_while);
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* 32 MiB stay unmatched while later messages pass them. For an UNMATCHED_LIMIT of 1 MiB. */
static void unmatched_memory_is_bounded(void)
{
    enum { COUNT = 256, SIZE = 128 << 10 };
    size_t before = heap_bytes();
    if (is_sender()) {
        await_notice(partner());
        burst b = start_burst(COUNT, SIZE, partner());
        for (int i = 0; i < MESSAGE_SIZES; i++)
            send_pattern(message_sizes[i], i, partner(), 1, MPI_COMM_WORLD);
        finish_burst(b);
    } else {
        notify(partner());
        for (int i = 0; i < MESSAGE_SIZES; i++)
            receive_pattern(message_sizes[i], i, partner(), 1, MPI_COMM_WORLD);
        size_t held = heap_bytes();
        if (held > before + (8 << 20))
            FAIL_TEST("unmatched messages take %zu bytes", held - before);
        receive_burst(COUNT, SIZE, partner());
    }
}

/* Rank 1 stays outside MPI, with rank 0's messages to it, until rank 2 has had all its own. */
static void sleeper_blocks_nobody_else(void)
{
    if (world_rank == 0) {
        await_notice_outside_mpi();
        burst large = start_burst(40, 100000, 1), small = start_burst(5000, 8, 1);
        for (int i = 0; i < MESSAGE_SIZES; i++)
            send_pattern(message_sizes[i], i, 2, 0, MPI_COMM_WORLD);
        finish_burst(large);
        finish_burst(small);
    } else if (world_rank == 1) {
        notify_outside_mpi(0);
        await_notice_outside_mpi();
        receive_burst(40, 100000, 0);
        receive_burst(5000, 8, 0);
    } else if (world_rank == 2) {
        for (int i = 0; i < MESSAGE_SIZES; i++)
            receive_pattern(message_sizes[i], i, 0, 0, MPI_COMM_WORLD);
        notify_outside_mpi(1);
    }
}

static void receiver_needs_nothing_after_isend(void)
{
    for (int i = 1; message_sizes[i] < 512 << 10; i++) {
        if (is_sender()) {
            burst b = start_burst(1, message_sizes[i], partner());
            await_notice_outside_mpi();
            finish_burst(b);
        } else {
            receive_burst(1, message_sizes[i], partner());
            notify_outside_mpi(partner());
        }
    }
}

/* Words of 1 to 8 bytes that all hold one number near a counter's wrap, or near the count of the
 * messages so far. Where a stale payload could pass for a flag, some of these would. */
static int fill_like_headers(uint8_t *buffer, int index)
{
    uint64_t state = index, choice = next_random(&state);
    uint64_t number = choice / 8 % 512 - 256 + (choice & 4 ? (uint64_t) index : 0);
    int width = 1 << choice % 4, size = (int) (next_random(&state) % (index % 16 ? 64 : 400));
    for (int at = 0; at < size; at += width)
        memcpy(buffer + at, &number, width);
    return size;
}

static void stream_like_headers(int count)
{
    uint8_t expected[408], received[408];
    for (int i = 0; i < count; i++) {
        MPI_Status status;
        int size = fill_like_headers(expected, i);
        if (is_sender()) {
            MPI_Send(expected, size, MPI_BYTE, partner(), i % 1000, MPI_COMM_WORLD);
            continue;
        }
        MPI_Recv(received, sizeof received, MPI_BYTE, partner(), MPI_ANY_TAG, MPI_COMM_WORLD,
                 &status);
        CHECK_EQUAL(status.MPI_TAG, i % 1000);
        CHECK_EQUAL(received_bytes(&status), size);
        CHECK(memcmp(received, expected, size) == 0);
    }
}

static void thousands_like_headers(void)
{
    stream_like_headers(70000);
}

static void millions_like_headers(void)
{
    stream_like_headers(3000000);
}

/* The sender reaches MPI_Finalize with most of its messages not yet in the pool. */
static void finalize_with_a_full_queue(void)
{
    static burst unfinished;
    if (is_sender()) {
        unfinished = start_burst(2000, 0, partner());
        for (int i = 0; i < unfinished.count; i++)
            MPI_Request_free(&unfinished.requests[i]);
        notify_outside_mpi(partner());
    } else {
        await_notice_outside_mpi();
        sleep_ms(300);
        receive_burst(2000, 0, partner());
    }
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        TEST_CASE(both_send_first),
        TEST_CASE(all_send_to_a_slow_receiver),
        TEST_CASE(flood_a_late_receiver),
        TEST_CASE(flood_a_busy_receiver),
        TEST_CASE(unmatched_memory_is_bounded),
        TEST_CASE(sleeper_blocks_nobody_else),
        TEST_CASE(receiver_needs_nothing_after_isend),
        TEST_CASE(thousands_like_headers),
        TEST_CASE(millions_like_headers),
        TEST_CASE(finalize_with_a_full_queue),
    };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
