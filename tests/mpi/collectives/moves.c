/* Broadcast, allgather and alltoall. */
#include "tests/mpi/collectives/cases.h"

static const int counts[] = { COUNTS };

static void check_broadcasts(group *g)
{
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        for (int root = 0; root < g->size; root++, g->stamp++) {
            ints data = ints_new(g, counts[c], root % 3 != 2);
            for (int i = 0; g->rank == root && i < data.count; i++)
                *int_at(&data, i) = value_of(g, root, i);
            bcast(g, data.memory, data.count, data.type, root);
            for (int i = 0; i < data.count; i++)
                CHECK_EQUAL(*int_at(&data, i), value_of(g, root, i));
            ints_free(&data);
        }
    }
}

void broadcasts(void)
{
    on_each_group(check_broadcasts);
}

/* An allgather is an alltoall in which each rank has one block for all. */
static void check_exchange(group *g, bool gathers, int count, bool in_place, bool with_gaps)
{
    ints sent = ints_new(g, gathers ? count : count * g->size, with_gaps);
    ints all = ints_new(g, count * g->size, with_gaps);
    for (int i = 0; i < sent.count; i++)
        *(in_place ? int_at(&all, (gathers ? g->rank * count : 0) + i) : int_at(&sent, i)) =
            value_of(g, g->rank, i);
    (gathers ? allgather : alltoall)(g, in_place ? MPI_IN_PLACE : sent.memory, count, sent.type,
                                     all.memory, count, all.type);
    for (int i = 0; i < all.count; i++)
        CHECK_EQUAL(*int_at(&all, i),
                    value_of(g, i / count, (gathers ? 0 : g->rank * count) + i % count));
    ints_free(&sent);
    ints_free(&all);
    g->stamp++;
}

static void check_exchanges(group *g, bool gathers)
{
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        check_exchange(g, gathers, counts[c], false, !g->blocking);
        check_exchange(g, gathers, counts[c], true, g->blocking);
    }
}

static void check_allgathers(group *g)
{
    check_exchanges(g, true);
}

void allgathers(void)
{
    on_each_group(check_allgathers);
}

static void check_alltoalls(group *g)
{
    check_exchanges(g, false);
}

void alltoalls(void)
{
    on_each_group(check_alltoalls);
}

/* A count of zero and a count of empty elements have the same signature. */
static void check_empty(group *g)
{
    MPI_Datatype empty;
    int count = g->rank % 2, in = 0, out = 0;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    for (int root = 0; root < g->size; root++)
        bcast(g, &in, count, empty, root);
    allgather(g, &in, count, empty, &out, count, empty);
    alltoall(g, &in, count, empty, &out, count, empty);
    MPI_Type_free(&empty);
    check_exchange(g, true, 1, false, false);
}

void empty_elements(void)
{
    on_each_group(check_empty);
}
