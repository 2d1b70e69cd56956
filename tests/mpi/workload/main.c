/* usage: workload SEED STEPS */
#include "tests/mpi/workload/workload.h"

#include <stdlib.h>

/* Draws the same count of numbers from the world on every rank. */
static team split_team(team *world)
{
    team part = { 0 };
    int colors = 1 + draw(world, 2);
    uint64_t seed = next_random(&world->random), mine = seed + world->rank;
    int color = (int) (next_random(&mine) % colors);
    MPI_Comm_split(world->comm, color, (int) (next_random(&mine) % 100), &part.comm);
    MPI_Comm_rank(part.comm, &part.rank);
    MPI_Comm_size(part.comm, &part.size);
    part.random = seed ^ color;
    return part;
}

static void run_step(team *t)
{
    traffic *started = start_traffic(t);
    if (draw(t, 4 * t->size) == t->rank)
        sleep_ms(1);
    if (draw(t, 3) == 0)
        run_window(t);
    for (int left = draw(t, 5); left > 0; left--)
        run_collective(t);
    finish_traffic(started);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 3);
    start_mpi(MPI_THREAD_SINGLE);
    team world = { MPI_COMM_WORLD, world_rank, world_size, strtoull(argv[1], NULL, 10) };
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        if (draw(&world, 4) > 0) {
            run_step(&world);
            continue;
        }
        team part = split_team(&world);
        for (int steps = 1 + draw(&part, 3); steps > 0; steps--)
            run_step(&part);
        MPI_Comm_free(&part.comm);
    }
    MPI_Finalize();
    return 0;
}
