#include "bench/support/grid.h"

enum { ABOVE, BELOW, LEFT, RIGHT, SIDES };

void grid_open(grid *g, int side, bool periodic)
{
    int blocks[2] = { 0, 0 }, periods[2] = { periodic, periodic }, place[2];
    MPI_Dims_create(bench_ranks(), 2, blocks);
    bench_expect(blocks[0] <= side, "no more ranks along a side than it has cells");
    MPI_Cart_create(MPI_COMM_WORLD, 2, blocks, periods, 0, &g->comm);
    MPI_Cart_coords(g->comm, bench_rank(), 2, place);
    MPI_Cart_shift(g->comm, 0, 1, &g->neighbours[ABOVE], &g->neighbours[BELOW]);
    MPI_Cart_shift(g->comm, 1, 1, &g->neighbours[LEFT], &g->neighbours[RIGHT]);
    g->side = side;
    g->first_row = side * place[0] / blocks[0];
    g->first_column = side * place[1] / blocks[1];
    g->rows = side * (place[0] + 1) / blocks[0] - g->first_row;
    g->columns = side * (place[1] + 1) / blocks[1] - g->first_column;
    MPI_Type_vector(g->rows, 1, (int) grid_stride(g), MPI_DOUBLE, &g->column);
    MPI_Type_commit(&g->column);
}

void grid_close(grid *g)
{
    MPI_Type_free(&g->column);
    MPI_Comm_free(&g->comm);
}

double *grid_new_field(const grid *g)
{
    return bench_allocate(grid_index(g, g->rows + 2, 0) * sizeof(double));
}

int grid_row_of(const grid *g, size_t at)
{
    return g->first_row + (int) (at / grid_stride(g)) - 1;
}

int grid_column_of(const grid *g, size_t at)
{
    return g->first_column + (int) (at % grid_stride(g)) - 1;
}

/* The tag is the side from which a message leaves, since one rank may be on several sides. */
void grid_exchange_halo(const grid *g, double *field)
{
    static const int opposite[SIDES] = { BELOW, ABOVE, RIGHT, LEFT };
    const size_t edges[SIDES] = { grid_index(g, 1, 1), grid_index(g, g->rows, 1),
                                  grid_index(g, 1, 1), grid_index(g, 1, g->columns) };
    const size_t halos[SIDES] = { grid_index(g, 0, 1), grid_index(g, g->rows + 1, 1),
                                  grid_index(g, 1, 0), grid_index(g, 1, g->columns + 1) };
    MPI_Request requests[2 * SIDES];
    MPI_Status statuses[2 * SIDES];
    for (int side = 0; side < SIDES; side++) {
        int count = side < LEFT ? g->columns : 1;
        MPI_Datatype type = side < LEFT ? MPI_DOUBLE : g->column;
        MPI_Irecv(field + halos[side], count, type, g->neighbours[side], opposite[side], g->comm,
                  &requests[side]);
        MPI_Isend(field + edges[side], count, type, g->neighbours[side], side, g->comm,
                  &requests[SIDES + side]);
    }
    MPI_Waitall(2 * SIDES, requests, statuses);
}
