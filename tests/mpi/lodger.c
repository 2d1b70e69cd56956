/* A job that stays: lodger FOLDER. Each rank writes its pid to FOLDER/pid.RANK, and then passes
 * checked messages and makes and frees windows in the pool until FOLDER/stop exists. */
#include "tests/mpi/support/check.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BYTES = 20000 };

static void announce(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/pid.%d", folder, world_rank);
    FILE *file = fopen(path, "w");
    CHECK(file);
    fprintf(file, "%d\n", getpid());
    fclose(file);
}

static void pass_message(uint64_t seed)
{
    int previous = (world_rank + world_size - 1) % world_size;
    void *buffer = new_pattern(BYTES, seed + world_rank);
    MPI_Sendrecv_replace(buffer, BYTES, MPI_BYTE, (world_rank + 1) % world_size, 0, previous, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_PATTERN(buffer, BYTES, seed + previous);
    free(buffer);
}

static void use_window(uint64_t seed, MPI_Info direct)
{
    void *base, *data = new_pattern(BYTES, seed);
    MPI_Win window;
    MPI_Win_allocate(BYTES, 1, direct, MPI_COMM_WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(data, BYTES, MPI_BYTE, (world_rank + 1) % world_size, 0, BYTES, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    CHECK_PATTERN(base, BYTES, seed);
    MPI_Win_free(&window);
    free(data);
}

int main(int argc, char **argv)
{
    char stop[PATH_MAX];
    MPI_Info direct;
    start_mpi(MPI_THREAD_SINGLE);
    CHECK_EQUAL(argc, 2);
    snprintf(stop, sizeof stop, "%s/stop", argv[1]);
    MPI_Info_create(&direct);
    MPI_Info_set(direct, "cxl_window", "direct");
    /* Whether to stop, and a seed that differs between jobs. */
    long next[2] = { 0, getpid() * 1000000L };
    announce(argv[1]);
    for (; !next[0]; next[1] += world_size) {
        next[0] = access(stop, F_OK) == 0;
        MPI_Bcast(next, 2, MPI_LONG, 0, MPI_COMM_WORLD);
        pass_message(next[1]);
        use_window(next[1], direct);
        sleep_ms(1);
    }
    MPI_Info_free(&direct);
    MPI_Finalize();
    return 0;
}
