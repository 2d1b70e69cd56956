/* Wildcards, probes, cancelled receives and truncation. Rank 0 receives from all the others. */
#include "tests/mpi/support/messages.h"

#include <stdlib.h>

enum { STREAM_LENGTH = 400, POSTED = 6 };

static uint64_t stream_seed(int source, int index)
{
    return (uint64_t) source * STREAM_LENGTH + index;
}

static int stream_size(int source, int index)
{
    uint64_t state = stream_seed(source, index);
    return random_size(&state);
}

static void send_stream(void)
{
    for (int i = 0; i < STREAM_LENGTH; i++) {
        int size = stream_size(world_rank, i);
        void *buffer = new_pattern(size, stream_seed(world_rank, i));
        (i % 7 ? MPI_Send : MPI_Ssend)(buffer, size, MPI_BYTE, 0, i, MPI_COMM_WORLD);
        free(buffer);
    }
}

/* `next` holds, for each source, how many of its messages have come. */
static void check_stream(int *next, const void *buffer, const MPI_Status *status)
{
    int source = status->MPI_SOURCE;
    CHECK(source > 0 && source < world_size);
    int index = next[source]++;
    CHECK_EQUAL(status->MPI_TAG, index);
    CHECK_EQUAL(received_bytes(status), stream_size(source, index));
    CHECK_PATTERN(buffer, received_bytes(status), stream_seed(source, index));
}

static void check_nothing_waits(void)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
}

/* `receive` takes at most `left` messages, and returns their number. */
static void run_streams(int (*receive)(int *next, int left))
{
    if (world_rank != 0) {
        send_stream();
        return;
    }
    int *next = new_zeros(world_size * sizeof *next);
    for (int left = (world_size - 1) * STREAM_LENGTH; left > 0;)
        left -= receive(next, left);
    check_nothing_waits();
    free(next);
}

static int post_and_cancel(int *next, int left)
{
    static uint8_t buffers[POSTED][LARGEST_MESSAGE];
    static uint64_t random;
    MPI_Request requests[POSTED];
    int count = left < POSTED ? left : POSTED, received = 0;
    for (int i = 0; i < count; i++)
        MPI_Irecv(buffers[i], LARGEST_MESSAGE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG,
                  MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < count; i++) {
        MPI_Status status;
        int cancelled;
        if (next_random(&random) % 3 == 0)
            MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], &status);
        MPI_Test_cancelled(&status, &cancelled);
        if (!cancelled) {
            check_stream(next, buffers[i], &status);
            received++;
        }
    }
    return received;
}

static int probe_and_receive(int *next, int left)
{
    MPI_Status status;
    MPI_Message message;
    int found = 1, matched = left % 4 < 2, blocking = left % 2;
    if (matched && blocking)
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
    else if (matched)
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
    else if (blocking)
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    else
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
    if (!found)
        return 0;

    int size = received_bytes(&status);
    void *buffer = new_guarded(size);
    if (matched)
        MPI_Mrecv(buffer, size, MPI_BYTE, &message, &status);
    else
        MPI_Recv(buffer, size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
                 &status);
    check_stream(next, buffer, &status);
    free_guarded(buffer, size);
    return 1;
}

static void wildcards_with_cancels(void)
{
    run_streams(post_and_cancel);
}

static void probes(void)
{
    run_streams(probe_and_receive);
}

/* MPI does not promise this, but programs that do not know their senders often count on it. */
static void probes_after_a_barrier(void)
{
    for (int round = 0; round < 200; round++) {
        int found = 1, received = 0, value = 0;
        if (world_rank != 0)
            MPI_Send(&round, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        while (world_rank == 0 && found) {
            MPI_Message message;
            if (round % 2)
                MPI_Improbe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, &message, MPI_STATUS_IGNORE);
            else
                MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
            if (found && round % 2)
                MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
            else if (found)
                MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            received += found && value == round;
        }
        CHECK_EQUAL(received, world_rank == 0 ? world_size - 1 : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Each rank in turn sends every size, in standard and in synchronous mode, with the tag 1. */
static void run_each_size(void (*receive)(int source, int size, uint64_t seed))
{
    for (int n = 2 * MESSAGE_SIZES; n < 2 * MESSAGE_SIZES * world_size; n++) {
        int source = n / (2 * MESSAGE_SIZES), size = message_sizes[n % MESSAGE_SIZES];
        if (world_rank == 0) {
            receive(source, size, n);
        } else if (world_rank == source) {
            void *buffer = new_pattern(size, n);
            await_notice(0);
            (n / MESSAGE_SIZES % 2 ? MPI_Ssend : MPI_Send)(buffer, size, MPI_BYTE, 0, 1,
                                                           MPI_COMM_WORLD);
            free(buffer);
        }
    }
}

static void receive_after_arrival(int source, int size, uint64_t seed)
{
    notify(source);
    MPI_Probe(source, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(receive_pattern(size, seed, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD).MPI_SOURCE, source);
}

static void receive_matched(int source, int size, uint64_t seed)
{
    MPI_Message message;
    MPI_Request request;
    MPI_Status status;
    void *buffer = new_guarded(size);
    notify(source);
    MPI_Mprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &message, &status);
    CHECK_EQUAL(status.MPI_SOURCE, source);
    CHECK_EQUAL(received_bytes(&status), size);
    check_nothing_waits();
    MPI_Imrecv(buffer, size, MPI_BYTE, &message, &request);
    MPI_Wait(&request, &status);
    check_received(buffer, size, seed, &status);
}

static void receive_after_cancel(int source, int size, uint64_t seed)
{
    MPI_Request request;
    MPI_Status status;
    int cancelled;
    void *buffer = new_pattern(size, 0);
    MPI_Irecv(buffer, size, MPI_BYTE, seed % 2 ? source : MPI_ANY_SOURCE, 1, MPI_COMM_WORLD,
              &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    notify(source);
    receive_pattern(size, seed, source, 1, MPI_COMM_WORLD);
    CHECK_PATTERN(buffer, size, 0);
    free(buffer);
}

static void wildcard_after_arrival(void)
{
    run_each_size(receive_after_arrival);
}

static void wildcard_matched_probe(void)
{
    run_each_size(receive_matched);
}

static void cancelled_receive_takes_nothing(void)
{
    run_each_size(receive_after_cancel);
}

/* With a stride of 2, the odd bytes are not the receive's to write. */
static void receive_truncated(int source, int room, int stride, bool arrives_first)
{
    MPI_Datatype spaced;
    MPI_Request request;
    int class;
    size_t span = (size_t) room * stride;
    uint8_t *buffer = new_guarded(span);
    fill_pattern(buffer, span, 0);
    MPI_Type_create_resized(MPI_BYTE, 0, stride, &spaced);
    MPI_Type_commit(&spaced);
    if (arrives_first) {
        notify(source);
        MPI_Probe(source, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Irecv(buffer, room, spaced, source, 1, MPI_COMM_WORLD, &request);
    if (!arrives_first)
        notify(source);
    MPI_Error_class(MPI_Wait(&request, MPI_STATUS_IGNORE), &class);
    CHECK_EQUAL(class, MPI_ERR_TRUNCATE);
    for (size_t at = 1; stride == 2 && at < span; at += 2)
        CHECK_EQUAL(buffer[at], pattern_byte(at, 0));
    free_guarded(buffer, span);
    MPI_Type_free(&spaced);
}

static void truncation(void)
{
    enum { VARIANTS = 12 };
    int source = world_size - 1;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int n = VARIANTS; n < VARIANTS * MESSAGE_SIZES; n++) {
        int size = message_sizes[n / VARIANTS], rooms[] = { 0, size / 3, size - 1 };
        if (world_rank == source) {
            await_notice(0);
            send_pattern(size, 1, 0, 1, MPI_COMM_WORLD);
            send_pattern(size % 5000, n, 0, 1, MPI_COMM_WORLD);
        } else if (world_rank == 0) {
            receive_truncated(source, rooms[n % 3], 1 + n / 3 % 2, n / 6 % 2);
            receive_pattern(size % 5000, n, source, 1, MPI_COMM_WORLD);
        }
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        TEST_CASE(wildcards_with_cancels),          TEST_CASE(probes),
        TEST_CASE(wildcard_after_arrival),          TEST_CASE(wildcard_matched_probe),
        TEST_CASE(cancelled_receive_takes_nothing), TEST_CASE(truncation),
        TEST_CASE(probes_after_a_barrier),
    };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
