/* A square grid of doubles, cut into one block for each rank. A field is a rank's block inside a
 * halo of one cell, row by row: its own cells are those from (1, 1) to (rows, columns). */
#ifndef CXLMPI_BENCH_GRID_H
#define CXLMPI_BENCH_GRID_H

#include "bench/support/measure.h"

typedef struct {
    MPI_Comm comm;
    MPI_Datatype column;
    int side;
    int rows, columns;
    int first_row, first_column; /* where in the whole grid the cell (1, 1) lies */
    int neighbours[4];           /* above, below, left and right */
} grid;

/* All ranks call these. The halo beyond the edge of a grid that is not periodic stays as it is. */
void grid_open(grid *g, int side, bool periodic);
void grid_close(grid *g);
void grid_exchange_halo(const grid *g, double *field);

/* Zeroed, for free(). */
double *grid_new_field(const grid *g);

static inline size_t grid_stride(const grid *g)
{
    return (size_t) g->columns + 2;
}

static inline size_t grid_index(const grid *g, int row, int column)
{
    return (size_t) row * grid_stride(g) + (size_t) column;
}

/* The five-point Laplacian. */
static inline double grid_laplacian(const grid *g, const double *field, size_t at)
{
    return field[at - 1] + field[at + 1] + field[at - grid_stride(g)] + field[at + grid_stride(g)] -
           4 * field[at];
}

/* Runs the statement that follows with `at` as the index of each of the rank's own cells. */
#define GRID_FOR_EACH(g, at)                                                                       \
    for (int row_ = 1; row_ <= (g)->rows; row_++)                                                  \
        for (size_t at = grid_index(g, row_, 1), end_ = (at) + (size_t) (g)->columns; (at) < end_; \
             (at)++)

/* A cell's place in the whole grid. That of a halo cell may be -1 or `side`. */
int grid_row_of(const grid *g, size_t at);
int grid_column_of(const grid *g, size_t at);

#endif
