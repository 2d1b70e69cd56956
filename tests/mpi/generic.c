/* The parts of MPI that MPICH builds from messages: collectives, windows and files. */
#include "tests/mpi/support/messages.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static int rank_sum(void)
{
    return world_size * (world_size - 1) / 2;
}

/* MPICH changes its algorithm at 2 KiB, and again after the first few calls on a communicator. */
static void reduce_to_every_root(void)
{
    static const int counts[] = { 1, 512, 513, 40000 };
    for (size_t n = 0; n < COUNT_OF(counts) * world_size * 2; n++) {
        int count = counts[n % COUNT_OF(counts)], root = (int) (n / COUNT_OF(counts) / 2);
        bool in_place = world_rank == root && n / COUNT_OF(counts) % 2;
        int *mine = new_zeros(count * sizeof(int)), *sums = new_pattern(count * sizeof(int), n);
        for (int i = 0; i < count; i++)
            (in_place ? sums : mine)[i] = world_rank + i;
        MPI_Comm fresh;
        MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
        MPI_Reduce(in_place ? MPI_IN_PLACE : mine, sums, count, MPI_INT, MPI_SUM, root, fresh);
        MPI_Comm_free(&fresh);
        for (int i = 0; world_rank == root && i < count; i++)
            CHECK_EQUAL(sums[i], rank_sum() + world_size * i);
        free(mine);
        free(sums);
    }
}

static void many_allreduces(void)
{
    for (int i = 0; i < 10000; i++) {
        int sum = world_rank + i;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(sum, rank_sum() + world_size * i);
    }
}

static void broadcast(void)
{
    for (int i = 0; i < MESSAGE_SIZES; i++) {
        int size = message_sizes[i], root = i % world_size;
        void *buffer = new_pattern(size, world_rank == root ? i : -1);
        MPI_Bcast(buffer, size, MPI_BYTE, root, MPI_COMM_WORLD);
        CHECK_PATTERN(buffer, size, i);
        free(buffer);
    }
}

/* A message between each pair of ranks, whichever way the library does collectives. */
static void all_to_all(void)
{
    enum { SIZE = 1001 };
    MPI_Request request;
    uint8_t(*out)[SIZE] = new_zeros(world_size * sizeof *out);
    uint8_t(*in)[SIZE] = new_zeros(world_size * sizeof *in);
    for (int peer = 0; peer < world_size; peer++)
        fill_pattern(out[peer], SIZE, world_rank * world_size + peer);
    MPI_Ialltoall(out, SIZE, MPI_BYTE, in, SIZE, MPI_BYTE, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int peer = 0; peer < world_size; peer++)
        CHECK_PATTERN(in[peer], SIZE, peer * world_size + world_rank);
    free(out);
    free(in);
}

static void put_and_get(void)
{
    MPI_Win window;
    int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
    uint8_t *memory = new_guarded(LARGEST_MESSAGE);
    MPI_Win_create(memory, LARGEST_MESSAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    for (int i = 0; i < MESSAGE_SIZES; i++) {
        int size = message_sizes[i];
        void *out = new_pattern(size, i * world_size + world_rank), *in = new_guarded(size);
        MPI_Put(out, size, MPI_BYTE, next, 0, size, MPI_BYTE, window);
        MPI_Win_fence(0, window);
        CHECK_PATTERN(memory, size, i * world_size + previous);
        MPI_Get(in, size, MPI_BYTE, next, 0, size, MPI_BYTE, window);
        MPI_Win_fence(0, window);
        CHECK_PATTERN(in, size, i * world_size + world_rank);
        free_guarded(in, size);
        free(out);
    }
    MPI_Win_free(&window);
    free_guarded(memory, LARGEST_MESSAGE);
}

static void take_tickets(void)
{
    enum { EACH = 50 };
    MPI_Win window;
    long counter = 0, ticket, sum = 0, total = (long) EACH * world_size;
    MPI_Win_create(&counter, sizeof counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    for (int i = 0; i < EACH; i++) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Fetch_and_op(&(long){ 1 }, &ticket, MPI_LONG, 0, 0, MPI_SUM, window);
        MPI_Win_unlock(0, window);
        sum += ticket;
    }
    MPI_Win_free(&window);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, total * (total - 1) / 2);
    CHECK_EQUAL(counter, world_rank == 0 ? total : 0);
}

/* The ranks' blocks alternate in the file, so the collective write must exchange them. */
static void shared_file(void)
{
    enum { BLOCK = 1003, BLOCKS = 100 };
    MPI_File file;
    MPI_Datatype mine;
    char path[PATH_MAX];
    size_t row = (size_t) BLOCK * world_size;
    uint8_t *whole = new_pattern(row * BLOCKS, 1);
    MPI_Type_vector(BLOCKS, BLOCK, (int) row, MPI_BYTE, &mine);
    MPI_Type_commit(&mine);
    snprintf(path, sizeof path, "%s/shared-file", getenv("BATS_TEST_TMPDIR"));
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY,
                  MPI_INFO_NULL, &file);
    MPI_File_set_view(file, world_rank * BLOCK, MPI_BYTE, mine, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, whole + world_rank * BLOCK, 1, mine, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    fill_pattern(whole, row * BLOCKS, 2);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_read_all(file, whole, (int) row * BLOCKS, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    CHECK_PATTERN(whole, row * BLOCKS, 1);
    MPI_Type_free(&mine);
    free(whole);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        TEST_CASE(reduce_to_every_root), TEST_CASE(many_allreduces), TEST_CASE(broadcast),
        TEST_CASE(all_to_all),           TEST_CASE(put_and_get),     TEST_CASE(take_tickets),
        TEST_CASE(shared_file),
    };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
