/* One rank finishes an operation while all the others are outside MPI. They stay there until it has
 * created a file in the folder OVERLAP_FOLDER, so a rank that needed them would hang the job. */
#include "tests/mpi/support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DOUBLES = 2048, LARGE = 256 << 10 };

static unsigned turn;

static const char *path_of(const char *event, int rank)
{
    static char path[4096];
    snprintf(path, sizeof path, "%s/%u-%s-%d", getenv("OVERLAP_FOLDER"), turn, event, rank);
    return path;
}

static void announce(const char *event)
{
    FILE *file = fopen(path_of(event, world_rank), "w");
    CHECK(file != NULL);
    fclose(file);
}

static void await(const char *event, int rank)
{
    while (access(path_of(event, rank), F_OK) != 0)
        sleep_ms(1);
}

/* The ranks start one after the other. The finisher's place in that order changes with the turn. */
static void await_turn_to_start(void)
{
    int first = (int) (turn / world_size + 2 * turn) % world_size;
    if (world_rank != first)
        await("started", (world_rank + world_size - 1) % world_size);
}

static void finish(MPI_Request *request, int finisher)
{
    announce("started");
    for (int rank = 0; rank < world_size; rank++)
        await("started", rank);
    if (world_rank != finisher)
        await("finished", finisher);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    announce("finished");
    turn++;
}

static void barriers_on(MPI_Comm comm)
{
    for (int finisher = 0; finisher < world_size; finisher++) {
        MPI_Request request;
        await_turn_to_start();
        MPI_Ibarrier(comm, &request);
        finish(&request, finisher);
    }
}

/* No collective has run on MPI_COMM_WORLD yet; another communicator needs a blocking one first. */
static void barrier(void)
{
    MPI_Comm copy;
    barriers_on(MPI_COMM_WORLD);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Barrier(copy);
    barriers_on(copy);
    MPI_Comm_free(&copy);
}

static void broadcast(void)
{
    for (int i = 0; i < 2 * world_size; i++) {
        int size = i % 2 ? LARGE : 8, root = (i / 2 + 1 + i % 2) % world_size;
        unsigned seed = turn;
        void *data = world_rank == root ? new_pattern(size, seed) : new_zeros(size);
        MPI_Request request;
        MPI_Barrier(MPI_COMM_WORLD);
        await_turn_to_start();
        MPI_Ibcast(data, size, MPI_BYTE, root, MPI_COMM_WORLD, &request);
        finish(&request, i / 2);
        CHECK_PATTERN(data, size, seed);
        free(data);
    }
}

static void allreduce(void)
{
    static double mine[DOUBLES], sum[DOUBLES];
    for (int i = 0; i < 2 * world_size; i++) {
        int count = i % 2 ? DOUBLES : 1;
        MPI_Request request;
        for (int k = 0; k < count; k++)
            mine[k] = (world_rank + 1) * (i + k);
        await_turn_to_start();
        MPI_Iallreduce(mine, sum, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        finish(&request, i / 2);
        for (int k = 0; k < count; k++)
            CHECK_EQUAL(sum[k], world_size * (world_size + 1) / 2 * (i + k));
    }
}

/* From the first rank to the last, whose receive comes first in some turns. */
static void receive(void)
{
    int last = world_size - 1;
    for (int i = 0; i < 2 * world_size; i++) {
        unsigned seed = turn;
        void *data = world_rank == 0 ? new_pattern(LARGE, seed) : new_zeros(LARGE);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Barrier(MPI_COMM_WORLD);
        await_turn_to_start();
        if (world_rank == 0)
            MPI_Isend(data, LARGE, MPI_BYTE, last, 0, MPI_COMM_WORLD, &request);
        else if (world_rank == last)
            MPI_Irecv(data, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        finish(&request, last);
        if (world_rank == last)
            CHECK_PATTERN(data, LARGE, seed);
        free(data);
    }
}

int main(int argc, char **argv)
{
    static const test_case cases[] = { TEST_CASE(barrier), TEST_CASE(broadcast),
                                       TEST_CASE(allreduce), TEST_CASE(receive) };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
