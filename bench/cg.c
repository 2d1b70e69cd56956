/* A conjugate-gradient solver for Poisson's equation on a square grid, on any number of ranks. The
 * right-hand side comes from a known solution, which every solve must find again. The rows give the
 * time of one iteration: a halo exchange, two allreduces and the arithmetic. */
#include "bench/support/grid.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_ITERATIONS_PER_SIDE = 10 };

static const double RESIDUAL_REDUCTION = 1e-11, TOLERANCE = 1e-6;

typedef struct {
    grid grid;
    double *answer; /* with its halo, which is computed and not exchanged */
    double *x, *residual, *direction, *product;
    int iterations;
} solver;

/* Rough, so that the solver needs all its iterations, and zero on the boundary. */
static double known_solution(const grid *g, size_t at)
{
    int row = grid_row_of(g, at), column = grid_column_of(g, at);
    bool inside = row >= 0 && row < g->side && column >= 0 && column < g->side;
    return inside ? 1 + sin(0.37 * row * row + 1.1 * column * column + 0.05 * row * column) : 0;
}

static double dot(const grid *g, const double *a, const double *b)
{
    double mine = 0, sum;
    GRID_FOR_EACH (g, at)
        mine += a[at] * b[at];
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, g->comm);
    return sum;
}

/* Takes the residual's squared norm, and returns the new one. */
static double iterate(solver *s, double norm)
{
    const grid *g = &s->grid;
    grid_exchange_halo(g, s->direction);
    GRID_FOR_EACH (g, at)
        s->product[at] = -grid_laplacian(g, s->direction, at);
    double length = norm / dot(g, s->direction, s->product);
    GRID_FOR_EACH (g, at) {
        s->x[at] += length * s->direction[at];
        s->residual[at] -= length * s->product[at];
    }
    double new_norm = dot(g, s->residual, s->residual), kept = new_norm / norm;
    GRID_FOR_EACH (g, at)
        s->direction[at] = s->residual[at] + kept * s->direction[at];
    return new_norm;
}

static void solve(void *context, long times)
{
    solver *s = context;
    const grid *g = &s->grid;
    while (times--) {
        GRID_FOR_EACH (g, at) {
            s->x[at] = 0;
            s->direction[at] = s->residual[at] = -grid_laplacian(g, s->answer, at);
        }
        double norm = dot(g, s->residual, s->residual);
        double goal = norm * RESIDUAL_REDUCTION * RESIDUAL_REDUCTION;
        for (s->iterations = 0; norm > goal; s->iterations++) {
            bench_expect(s->iterations < MAX_ITERATIONS_PER_SIDE * g->side, "convergence");
            norm = iterate(s, norm);
        }
        GRID_FOR_EACH (g, at)
            bench_expect(fabs(s->x[at] - s->answer[at]) < TOLERANCE, "the known solution");
    }
}

static void measure(const char *name, int side)
{
    solver s;
    double **fields[] = { &s.answer, &s.x, &s.residual, &s.direction, &s.product, NULL };
    if (!bench_wanted(name))
        return;
    grid_open(&s.grid, side, false);
    for (double ***field = fields; *field; field++)
        **field = grid_new_field(&s.grid);
    for (size_t at = 0; at < grid_index(&s.grid, s.grid.rows + 2, 0); at++)
        s.answer[at] = known_solution(&s.grid, at);
    double microseconds = bench_time(solve, &s, 0.01);
    bench_print(name, microseconds / s.iterations, "us");
    for (double ***field = fields; *field; field++)
        free(**field);
    grid_close(&s.grid);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    measure("cg_64", 64);
    measure("cg_256", 256);
    return bench_finish();
}
