/* Every send mode at every protocol size, and the envelope that goes with a message. */
#include "tests/mpi/support/messages.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int (*blocking)(const void *, int, MPI_Datatype, int, int, MPI_Comm);
    int (*start)(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
    bool persistent;
    bool needs_receive;
} send_mode;

static const send_mode modes[] = {
    { .blocking = MPI_Send },
    { .blocking = MPI_Ssend },
    { .blocking = MPI_Bsend },
    { .blocking = MPI_Rsend, .needs_receive = true },
    { .start = MPI_Isend },
    { .start = MPI_Issend },
    { .start = MPI_Ibsend },
    { .start = MPI_Irsend, .needs_receive = true },
    { .start = MPI_Send_init, .persistent = true },
    { .start = MPI_Ssend_init, .persistent = true },
    { .start = MPI_Bsend_init, .persistent = true },
    { .start = MPI_Rsend_init, .persistent = true, .needs_receive = true },
};

static void send_in_mode(const send_mode *mode, int size, uint64_t seed)
{
    int room = size + MPI_BSEND_OVERHEAD;
    void *attached = new_zeros(room), *buffer = new_pattern(size, seed);
    MPI_Buffer_attach(attached, room);
    if (mode->blocking) {
        mode->blocking(buffer, size, MPI_BYTE, partner(), 5, MPI_COMM_WORLD);
    } else {
        MPI_Request request;
        mode->start(buffer, size, MPI_BYTE, partner(), 5, MPI_COMM_WORLD, &request);
        if (mode->persistent)
            MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (mode->persistent)
            MPI_Request_free(&request);
    }
    memset(buffer, 0, size);
    MPI_Buffer_detach(&attached, &room);
    free(buffer);
    free(attached);
}

static void receive_posted_first(void)
{
    for (size_t seed = 0; seed < COUNT_OF(modes) * MESSAGE_SIZES; seed++) {
        int size = message_sizes[seed % MESSAGE_SIZES];
        if (is_sender()) {
            await_notice(partner());
            send_in_mode(&modes[seed / MESSAGE_SIZES], size, seed);
        } else {
            MPI_Request request;
            MPI_Status status;
            void *buffer = new_guarded(size);
            MPI_Irecv(buffer, size, MPI_BYTE, partner(), 5, MPI_COMM_WORLD, &request);
            notify(partner());
            MPI_Wait(&request, &status);
            check_received(buffer, size, seed, &status);
        }
    }
}

static void message_arrives_first(void)
{
    for (size_t seed = 0; seed < COUNT_OF(modes) * MESSAGE_SIZES; seed++) {
        const send_mode *mode = &modes[seed / MESSAGE_SIZES];
        int size = message_sizes[seed % MESSAGE_SIZES];
        if (mode->needs_receive)
            continue;
        if (is_sender()) {
            send_in_mode(mode, size, seed);
        } else {
            MPI_Probe(partner(), 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            receive_pattern(size, seed, partner(), 5, MPI_COMM_WORLD);
        }
    }
}

static void synchronous_send_waits(void)
{
    for (int i = 0; i < MESSAGE_SIZES; i++) {
        int size = message_sizes[i], done;
        if (is_sender()) {
            MPI_Request request;
            void *buffer = new_pattern(size, i);
            MPI_Issend(buffer, size, MPI_BYTE, partner(), 5, MPI_COMM_WORLD, &request);
            await_notice(partner());
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
            CHECK(!done);
            notify(partner());
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            free(buffer);
        } else {
            MPI_Probe(partner(), 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            notify(partner());
            await_notice(partner());
            receive_pattern(size, i, partner(), 5, MPI_COMM_WORLD);
        }
    }
}

/* The sender's bytes end where its allocation ends, and begin at every alignment. */
static void every_small_size(void)
{
    for (int size = 0; size <= 700; size++) {
        MPI_Status status;
        int shift = size * 7 % 64;
        uint8_t *out = new_zeros(shift + size), *in = new_guarded(size);
        fill_pattern(out + shift, size, size + world_rank);
        MPI_Sendrecv(out + shift, size, MPI_BYTE, partner(), size, in, size, MPI_BYTE, partner(),
                     size, MPI_COMM_WORLD, &status);
        check_received(in, size, size + partner(), &status);
        free(out);
    }
}

static void short_message_leaves_the_rest(void)
{
    for (int i = 0; i < MESSAGE_SIZES; i++) {
        int size = message_sizes[i];
        if (is_sender()) {
            send_pattern(size, i, partner(), 5, MPI_COMM_WORLD);
        } else {
            MPI_Status status;
            uint8_t *buffer = new_pattern(size + 200, 99);
            MPI_Recv(buffer, size + 200, MPI_BYTE, partner(), 5, MPI_COMM_WORLD, &status);
            CHECK_EQUAL(received_bytes(&status), size);
            CHECK_PATTERN(buffer, size, i);
            for (int at = size; at < size + 200; at++)
                CHECK_EQUAL(buffer[at], pattern_byte(at, 99));
            free(buffer);
        }
    }
}

/* With the receives in either order, every pair of ranks (and each rank with itself) at once. */
static void all_pairs(void)
{
    int count = world_size * MESSAGE_SIZES;
    MPI_Request *requests = new_zeros(count * sizeof *requests);
    void *buffers[MESSAGE_SIZES];
    for (int i = 0; i < MESSAGE_SIZES; i++)
        buffers[i] = new_pattern(message_sizes[i], world_rank * MESSAGE_SIZES + i);
    for (int n = 0; n < count; n++) {
        int i = n / world_size;
        MPI_Isend(buffers[i], message_sizes[i], MPI_BYTE, n % world_size, i, MPI_COMM_WORLD,
                  &requests[n]);
    }
    for (int turn = 0; turn < count; turn++) {
        int n = world_rank % 2 ? turn : count - 1 - turn, i = n % MESSAGE_SIZES;
        receive_pattern(message_sizes[i], n, n / MESSAGE_SIZES, i, MPI_COMM_WORLD);
    }
    for (int n = 0; n < count; n++)
        MPI_Wait(&requests[n], MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGE_SIZES; i++)
        free(buffers[i]);
    free(requests);
}

static void every_tag_bit(void)
{
    int *largest, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest, &found);
    CHECK(found && *largest >= 32767);
    for (int tag = *largest; tag > 0; tag /= 2) {
        if (is_sender())
            send_pattern(tag % 251, tag, partner(), tag, MPI_COMM_WORLD);
        else
            CHECK_EQUAL(
                receive_pattern(tag % 251, tag, partner(), MPI_ANY_TAG, MPI_COMM_WORLD).MPI_TAG,
                tag);
    }
}

/* Enough of them for a context id of more than one byte. Ranks are in reverse order in each. */
static void communicators_stay_apart(void)
{
    enum { COMMS = 40 };
    MPI_Comm comms[COMMS];
    MPI_Request requests[COMMS];
    int peer = world_size - 1 - partner(), numbers[COMMS], number;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &comms[0]);
    for (int i = 1; i < COMMS; i++)
        MPI_Comm_dup(comms[0], &comms[i]);
    for (int i = 0; i < COMMS; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, peer, 0, comms[i], &requests[i]);
    }
    for (int i = COMMS - 1; i >= 0; i--) {
        MPI_Status status;
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], &status);
        CHECK_EQUAL(number, i);
        CHECK_EQUAL(status.MPI_SOURCE, peer);
    }
    for (int i = 0; i < COMMS; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Comm_free(&comms[i]);
    }
}

static void intercommunicator(void)
{
    MPI_Comm half, both;
    int peer = world_rank % (world_size / 2);
    MPI_Comm_split(MPI_COMM_WORLD, is_sender(), 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, is_sender() ? world_size / 2 : 0, 1, &both);
    for (int i = 0; i < 2 * MESSAGE_SIZES; i++) {
        if (is_sender() == i % 2)
            send_pattern(message_sizes[i / 2], i, peer, 5, both);
        else
            receive_pattern(message_sizes[i / 2], i, peer, 5, both);
    }
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        TEST_CASE(receive_posted_first),
        TEST_CASE(message_arrives_first),
        TEST_CASE(synchronous_send_waits),
        TEST_CASE(every_small_size),
        TEST_CASE(short_message_leaves_the_rest),
        TEST_CASE(all_pairs),
        TEST_CASE(every_tag_bit),
        TEST_CASE(communicators_stay_apart),
        TEST_CASE(intercommunicator),
    };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
