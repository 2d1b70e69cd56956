#include "tests/mpi/support/messages.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GUARD_BYTES = 67, GUARD = 0xee, NOTICE_TAG = 32000 };

const int message_sizes[MESSAGE_SIZES] = { 0,
                                           1,
                                           44,
                                           45,
                                           130,
                                           208,
                                           256,
                                           4095,
                                           4097,
                                           65535,
                                           65536,
                                           65537,
                                           300001,
                                           (1 << 20) + 1,
                                           LARGEST_MESSAGE };

int random_size(uint64_t *state)
{
    uint64_t kind = next_random(state) % 200;
    int limit = kind < 80    ? 48
                : kind < 150 ? 300
                : kind < 190 ? 9000
                : kind < 199 ? 200000
                             : LARGEST_MESSAGE;
    return (int) (next_random(state) % limit);
}

bool is_sender(void)
{
    return world_rank < world_size / 2;
}

int partner(void)
{
    CHECK(world_size % 2 == 0);
    return (world_rank + world_size / 2) % world_size;
}

void *new_guarded(size_t size)
{
    uint8_t *block = new_zeros(size + 2 * GUARD_BYTES);
    memset(block, GUARD, size + 2 * GUARD_BYTES);
    return block + GUARD_BYTES;
}

void free_guarded(void *buffer, size_t size)
{
    uint8_t *block = (uint8_t *) buffer - GUARD_BYTES;
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (block[i] != GUARD || block[GUARD_BYTES + size + i] != GUARD)
            FAIL_TEST("a byte outside a buffer of %zu bytes was written", size);
    free(block);
}

int received_bytes(const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_BYTE, &count);
    return count;
}

void check_received(void *buffer, int size, uint64_t seed, const MPI_Status *status)
{
    CHECK_EQUAL(received_bytes(status), size);
    CHECK_PATTERN(buffer, size, seed);
    free_guarded(buffer, size);
}

void send_pattern(int size, uint64_t seed, int target, int tag, MPI_Comm comm)
{
    void *buffer = new_pattern(size, seed);
    MPI_Send(buffer, size, MPI_BYTE, target, tag, comm);
    memset(buffer, 0, size); /* the send is over, so the library must not read it again */
    free(buffer);
}

MPI_Status receive_pattern(int size, uint64_t seed, int source, int tag, MPI_Comm comm)
{
    MPI_Status status;
    void *buffer = new_guarded(size);
    CHECK_EQUAL(MPI_Recv(buffer, size, MPI_BYTE, source, tag, comm, &status), MPI_SUCCESS);
    CHECK(source == MPI_ANY_SOURCE || status.MPI_SOURCE == source);
    CHECK(tag == MPI_ANY_TAG || status.MPI_TAG == tag);
    check_received(buffer, size, seed, &status);
    return status;
}

void notify(int target)
{
    MPI_Send(NULL, 0, MPI_BYTE, target, NOTICE_TAG, MPI_COMM_WORLD);
}

void await_notice(int source)
{
    MPI_Recv(NULL, 0, MPI_BYTE, source, NOTICE_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void notice_path(char path[PATH_MAX], int target)
{
    const char *folder = getenv("BATS_TEST_TMPDIR");
    CHECK(folder != NULL);
    snprintf(path, PATH_MAX, "%s/notice-%d", folder, target);
}

void notify_outside_mpi(int target)
{
    char path[PATH_MAX];
    notice_path(path, target);
    int file = open(path, O_CREAT | O_EXCL | O_WRONLY, 0600);
    CHECK(file >= 0);
    close(file);
}

void await_notice_outside_mpi(void)
{
    char path[PATH_MAX];
    notice_path(path, world_rank);
    while (unlink(path) != 0)
        sleep_ms(2);
}
