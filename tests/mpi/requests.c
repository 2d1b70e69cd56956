/* Persistent and partitioned requests, each started several times with new data. */
#include "tests/mpi/support/messages.h"

#include <stdlib.h>

enum { ROUNDS = 3, PARTITIONS = 6 };

static void persistent(void)
{
    for (int i = 0; i < MESSAGE_SIZES; i++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        int size = message_sizes[i];
        void *out = new_zeros(size), *in = new_guarded(size);
        MPI_Recv_init(in, size, MPI_BYTE, i % 2 ? partner() : MPI_ANY_SOURCE, i, MPI_COMM_WORLD,
                      &requests[0]);
        MPI_Send_init(out, size, MPI_BYTE, partner(), i, MPI_COMM_WORLD, &requests[1]);
        for (int round = 0; round < ROUNDS; round++) {
            fill_pattern(out, size, round * world_size + world_rank);
            MPI_Startall(2, requests);
            MPI_Waitall(2, requests, statuses);
            CHECK_EQUAL(statuses[0].MPI_SOURCE, partner());
            CHECK_EQUAL(received_bytes(&statuses[0]), size);
            CHECK_PATTERN(in, size, round * world_size + partner());
        }
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
        free_guarded(in, size);
        free(out);
    }
}

/* Each partition is filled only just before it is declared ready, and the last goes first. */
static void send_partitions(int size, int tag)
{
    MPI_Request request;
    uint8_t *buffer = new_zeros((size_t) PARTITIONS * size);
    MPI_Psend_init(buffer, PARTITIONS, size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &request);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Start(&request);
        for (int part = PARTITIONS - 1; part >= 0; part--) {
            fill_pattern(buffer + (size_t) part * size, size, round * PARTITIONS + part);
            MPI_Pready(part, request);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    free(buffer);
}

/* The receiver divides the buffer into half as many partitions as the sender. */
static void receive_partitions(int size, int tag)
{
    MPI_Request request;
    uint8_t *buffer = new_guarded((size_t) PARTITIONS * size);
    MPI_Precv_init(buffer, PARTITIONS / 2, 2L * size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &request);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Start(&request);
        for (int part = 0; part < PARTITIONS; part++) {
            for (int arrived = 0; !arrived;)
                MPI_Parrived(request, part / 2, &arrived);
            CHECK_PATTERN(buffer + (size_t) part * size, size, round * PARTITIONS + part);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    free_guarded(buffer, (size_t) PARTITIONS * size);
}

static void partitioned(void)
{
    for (int i = 0; i < MESSAGE_SIZES; i++)
        (is_sender() ? send_partitions : receive_partitions)(message_sizes[i] / PARTITIONS + 1, i);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = { TEST_CASE(persistent), TEST_CASE(partitioned) };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
