/* Reduce and allreduce. */
#include "tests/mpi/collectives/cases.h"

#include <inttypes.h>
#include <stdio.h>

static const int counts[] = { COUNTS };

/* An int stands for the map x -> a * x + b on 16 bits, with a in its upper half. Composing maps is
 * associative but not commutative. */
static int compose(int earlier, int later)
{
    uint32_t first = (uint32_t) earlier, second = (uint32_t) later, a = first >> 16 | 1;
    return (int) ((a * (second >> 16 | 1)) << 16 | ((a * second + first) & 0xffff));
}

static int add(int earlier, int later)
{
    return earlier + later;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void compose_all(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(*type, &lower, &extent);
    for (MPI_Aint at = 0; at < *count * extent; at += extent) {
        int *result = (int *) ((char *) later + at);
        *result = compose(*(int *) ((char *) earlier + at), *result);
    }
}

static void check_reduction(group *g, MPI_Op op, int count, int root, bool in_place)
{
    bool receives = root == ALL || root == g->rank, own_op = op != MPI_SUM;
    ints sent = ints_new(g, count, own_op), result = ints_new(g, count, own_op);
    in_place &= receives;
    for (int i = 0; i < count; i++)
        *int_at(in_place ? &result : &sent, i) = value_of(g, g->rank, i);
    reduce(g, in_place ? MPI_IN_PLACE : sent.memory, receives ? result.memory : NULL, count,
           sent.type, op, root);
    for (int i = 0; receives && i < count; i++) {
        int expected = value_of(g, 0, i);
        for (int rank = 1; rank < g->size; rank++)
            expected = (own_op ? compose : add)(expected, value_of(g, rank, i));
        CHECK_EQUAL(*int_at(&result, i), expected);
    }
    for (int i = 0; !in_place && i < count; i++)
        CHECK_EQUAL(*int_at(&sent, i), value_of(g, g->rank, i));
    ints_free(&sent);
    ints_free(&result);
    g->stamp++;
}

static void check_reductions(group *g, MPI_Op op)
{
    for (size_t c = 0; c < COUNT_OF(counts); c++)
        for (int root = ALL; root < g->size; root++)
            check_reduction(g, op, counts[c], root, (root + c + g->blocking) % 2);
}

static void check_sums(group *g)
{
    check_reductions(g, MPI_SUM);
}

void sums(void)
{
    on_each_group(check_sums);
}

static void check_ordered(group *g)
{
    MPI_Op op;
    MPI_Op_create(compose_all, false, &op);
    check_reductions(g, op);
    MPI_Op_free(&op);
}

void ordered_reductions(void)
{
    on_each_group(check_ordered);
}

/* MPI_DOUBLE_INT is a predefined type with padding. */
static void check_maxima(group *g)
{
    for (size_t c = 0; c < COUNT_OF(counts); c++, g->stamp++) {
        struct {
            double value;
            int rank;
        } *pairs = new_zeros(counts[c] * sizeof *pairs);
        for (int i = 0; i < counts[c]; i++) {
            pairs[i].value = value_of(g, g->rank, i) % 5;
            pairs[i].rank = g->rank;
        }
        reduce(g, MPI_IN_PLACE, pairs, counts[c], MPI_DOUBLE_INT, MPI_MAXLOC, ALL);
        for (int i = 0; i < counts[c]; i++) {
            int best = 0;
            for (int rank = 1; rank < g->size; rank++)
                if (value_of(g, rank, i) % 5 > value_of(g, best, i) % 5)
                    best = rank;
            CHECK_EQUAL(pairs[i].rank, best);
            CHECK_EQUAL(pairs[i].value, value_of(g, best, i) % 5);
        }
        free(pairs);
    }
}

void located_maxima(void)
{
    on_each_group(check_maxima);
}

static uint64_t hash_of(const void *data, size_t size)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 1099511628211U + ((const uint8_t *) data)[i];
    return hash;
}

/* Each rank is the last to arrive once. Rank 0 prints the hashes, to compare runs by. */
void same_bits(void)
{
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        size_t size = counts[c] * sizeof(float);
        float *mine = new_zeros(size), *sum = new_zeros(size);
        uint64_t state = world_rank + 1, first = 0;
        for (int i = 0; i < counts[c]; i++)
            mine[i] =
                (float) (int32_t) next_random(&state) / (float) (1 << next_random(&state) % 24);
        for (int late = 0; late < world_size; late++) {
            sleep_ms(late == world_rank ? 2 : 0);
            MPI_Allreduce(mine, sum, counts[c], MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
            if (late == 0) {
                first = hash_of(sum, size);
                MPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
            }
            CHECK_EQUAL(hash_of(sum, size), first);
        }
        if (world_rank == 0)
            printf("sum of %d floats: %" PRIx64 "\n", counts[c], first);
        free(mine);
        free(sum);
    }
}

/* Small whole numbers of either sign, so that any order gives the same result. */
static void fill_numbers(void *to, MPI_Datatype type, int count, int rank)
{
    int size;
    MPI_Type_size(type, &size);
    for (int i = 0; i < count; i++) {
        int value = value_of(&(group){ .stamp = (unsigned) size }, rank, i) % 19 - 9;
        if (type == MPI_FLOAT || type == MPI_REAL)
            ((float *) to)[i] = (float) value;
        else if (type == MPI_DOUBLE || type == MPI_DOUBLE_PRECISION)
            ((double *) to)[i] = value;
        else
            memcpy((char *) to + (size_t) i * size, &(int64_t){ value }, size);
    }
}

/* An MPICH that was built without Fortran lacks that language's datatypes. */
static bool exists(MPI_Datatype type)
{
    int size = 0;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int error = MPI_Type_size(type, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    return error == MPI_SUCCESS;
}

/* The pool's own kernels, and types that have none, agree with MPICH's operations. */
void predefined_operations(void)
{
    enum { COUNT = 39 };
    const MPI_Datatype types[] = { MPI_FLOAT,   MPI_DOUBLE,   MPI_REAL, MPI_DOUBLE_PRECISION,
                                   MPI_INT,     MPI_INT32_T,  MPI_LONG, MPI_LONG_LONG,
                                   MPI_INT64_T, MPI_UNSIGNED, MPI_SHORT };
    const MPI_Op ops[] = { MPI_SUM, MPI_MAX, MPI_MIN };
    for (size_t i = 0; i < COUNT_OF(types) * COUNT_OF(ops); i++) {
        MPI_Datatype type = types[i / COUNT_OF(ops)];
        double operand[COUNT], got[COUNT] = { 0 }, expected[COUNT] = { 0 };
        if (!exists(type))
            continue;
        fill_numbers(expected, type, COUNT, 0);
        for (int rank = 1; rank < world_size; rank++) {
            fill_numbers(operand, type, COUNT, rank);
            MPI_Reduce_local(operand, expected, COUNT, type, ops[i % COUNT_OF(ops)]);
        }
        fill_numbers(operand, type, COUNT, world_rank);
        MPI_Allreduce(operand, got, COUNT, type, ops[i % COUNT_OF(ops)], MPI_COMM_WORLD);
        CHECK_EQUAL(hash_of(got, sizeof got), hash_of(expected, sizeof expected));
    }
}
