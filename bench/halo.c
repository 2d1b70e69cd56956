/* A halo-exchange solver: the wave equation on a periodic grid, by leapfrog steps, on any number of
 * ranks. It follows a plane wave that solves the difference equation exactly. Nothing damps an
 * error, so one stale halo at any step shows in the answer. The rows give the time of one step. */
#include "bench/support/grid.h"

#include <math.h>
#include <stdlib.h>

enum { CRESTS_DOWN = 3, CRESTS_ACROSS = 5 };

static const double COURANT_SQUARED = 0.4, TOLERANCE = 1e-7;

typedef struct {
    grid grid;
    double *present, *past;
    long step;
} wave;

static double exact_height(const grid *g, size_t at, long step)
{
    double down = 2 * M_PI * CRESTS_DOWN / g->side, across = 2 * M_PI * CRESTS_ACROSS / g->side;
    double frequency = 2 * asin(sqrt(COURANT_SQUARED) * hypot(sin(down / 2), sin(across / 2)));
    return cos(down * grid_row_of(g, at) + across * grid_column_of(g, at) -
               frequency * (double) step);
}

static void advance(void *context, long steps)
{
    wave *w = context;
    for (long last = w->step + steps; w->step < last; w->step++) {
        double *restrict next = w->past, *restrict present = w->present;
        grid_exchange_halo(&w->grid, present);
        GRID_FOR_EACH (&w->grid, at)
            next[at] = 2 * present[at] - next[at] +
                       COURANT_SQUARED * grid_laplacian(&w->grid, present, at);
        w->past = present;
        w->present = next;
    }
}

static void measure(const char *name, int side)
{
    wave w = { 0 };
    if (!bench_wanted(name))
        return;
    grid_open(&w.grid, side, true);
    w.present = grid_new_field(&w.grid);
    w.past = grid_new_field(&w.grid);
    GRID_FOR_EACH (&w.grid, at) {
        w.present[at] = exact_height(&w.grid, at, 0);
        w.past[at] = exact_height(&w.grid, at, -1);
    }
    double microseconds = bench_time(advance, &w, 0.02);
    GRID_FOR_EACH (&w.grid, at)
        bench_expect(fabs(w.present[at] - exact_height(&w.grid, at, w.step)) < TOLERANCE,
                     "the exact solution");
    MPI_Barrier(MPI_COMM_WORLD);
    bench_print(name, microseconds, "us");
    free(w.present);
    free(w.past);
    grid_close(&w.grid);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    measure("halo_128", 128);
    measure("halo_1024", 1024);
    return bench_finish();
}
