/* Reductions with a program's own commutative operation, on elements of awkward shapes. */
#include "tests/mpi/collectives/cases.h"

/* All in ints: int `k` of element `e` lies at first + e * step + k * gap. */
typedef struct {
    int count, ints, first, step, gap;
} shape;

enum { REACH = 100000 };

static shape current;

static int *int_of(void *buffer, int element, int k)
{
    int at = current.first + element * current.step + k * current.gap;
    return (int *) buffer + at;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void add_elements(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    (void) type;
    for (int e = 0; e < *count; e++)
        for (int k = 0; k < current.ints; k++)
            *int_of(later, e, k) += *int_of(earlier, e, k);
}

static MPI_Datatype new_element_type(void)
{
    MPI_Datatype row, placed, type;
    MPI_Aint first = current.first * (MPI_Aint) sizeof(int);
    MPI_Type_vector(current.ints, 1, current.gap, MPI_INT, &row);
    MPI_Type_create_hindexed_block(1, 1, &first, row, &placed);
    MPI_Type_create_resized(placed, first, current.step * (MPI_Aint) sizeof(int), &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&row);
    MPI_Type_free(&placed);
    return type;
}

/* The elements hold the sums of the values of ranks `from` to `to`. For the buffer, add REACH. */
static int *new_sums(const group *g, int from, int to)
{
    int *memory = new_zeros(sizeof(int[2 * REACH]));
    for (int i = 0; i < 2 * REACH; i++)
        memory[i] = UNTOUCHED;
    for (int i = 0; i < current.count * current.ints; i++) {
        int *sum = int_of(memory + REACH, i / current.ints, i % current.ints);
        *sum = 0;
        for (int rank = from; rank < to; rank++)
            *sum += value_of(g, rank, i);
    }
    return memory;
}

static void check_shape(group *g, MPI_Op op, int root)
{
    bool receives = root == ALL || root == g->rank, in_place = receives && g->stamp % 2;
    MPI_Datatype type = new_element_type();
    int *sent = new_sums(g, g->rank, g->rank + 1), *expected = new_sums(g, 0, g->size);
    int *result = new_sums(g, g->rank, g->rank + in_place);
    reduce(g, in_place ? MPI_IN_PLACE : sent + REACH, receives ? result + REACH : NULL,
           current.count, type, op, root);
    CHECK(!receives || memcmp(result, expected, sizeof(int[2 * REACH])) == 0);
    MPI_Type_free(&type);
    free(sent);
    free(expected);
    free(result);
    g->stamp++;
}

static void check_shapes(group *g)
{
    int odd = g->rank % 2;
    const shape shapes[] = {
        { .count = 3, .ints = 3001, .step = 3001, .gap = 1 },              /* large */
        { .count = 1, .ints = 70001, .step = 70001, .gap = 1 },            /* larger than a chunk */
        { .count = 5, .ints = 2, .step = 5001, .gap = 5000 },              /* mostly gap */
        { .count = 4000, .ints = 1, .first = 40000, .step = 1, .gap = 1 }, /* after its address */
        { .count = 4000, .ints = 1, .first = -40000, .step = 1, .gap = 1 }, /* before it */
        { .count = 500, .ints = 3, .step = 1, .gap = 500 },                 /* a matrix's columns */
        { .count = 100, .ints = 2, .step = 2 + 2 * odd, .gap = 1 + odd }, /* unlike on the ranks */
    };
    MPI_Op op;
    MPI_Op_create(add_elements, true, &op);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        current = shapes[i];
        for (int root = ALL; root < g->size; root++)
            check_shape(g, op, root);
    }
    MPI_Op_free(&op);
}

void odd_elements(void)
{
    on_each_group(check_shapes);
}
