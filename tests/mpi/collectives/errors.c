/* Sizes that do not match, on MPI_COMM_WORLD within one pool. */
#include "tests/mpi/collectives/cases.h"

static int class_of(int error)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(error, &class);
    return class;
}

static void check_in_step(group *g)
{
    int sum = 1;
    CHECK_EQUAL(reduce(g, MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, ALL), MPI_SUCCESS);
    CHECK_EQUAL(sum, g->size);
}

/* The last rank has the odd count. */
static void check_counts(group *g, int usual, int odd)
{
    bool is_odd = g->rank == g->size - 1;
    int count = is_odd ? odd : usual;
    ints sent = ints_new(g, count * g->size, false), one = ints_new(g, count, false);
    ints all = ints_new(g, count * g->size, false);
    CHECK_EQUAL(class_of(bcast(g, one.memory, count, MPI_INT, 0)), !is_odd       ? MPI_SUCCESS
                                                                   : odd < usual ? MPI_ERR_TRUNCATE
                                                                                 : MPI_ERR_OTHER);
    check_in_step(g);
    CHECK(reduce(g, sent.memory, one.memory, count, MPI_INT, MPI_SUM, 0) || g->rank != 0);
    CHECK(reduce(g, sent.memory, one.memory, count, MPI_INT, MPI_SUM, ALL) != MPI_SUCCESS);
    CHECK(allgather(g, sent.memory, count, MPI_INT, all.memory, count, MPI_INT) != MPI_SUCCESS);
    CHECK(alltoall(g, sent.memory, count, MPI_INT, all.memory, count, MPI_INT) != MPI_SUCCESS);
    check_in_step(g);
    ints_free(&all);

    /* One rank disagrees with itself. */
    all = ints_new(g, usual * g->size, false);
    int error = allgather(g, sent.memory, count, MPI_INT, all.memory, usual, MPI_INT);
    CHECK(error != MPI_SUCCESS);
    check_in_step(g);
    ints_free(&sent);
    ints_free(&one);
    ints_free(&all);
}

void wrong_sizes(void)
{
    static const int pairs[][2] = { { 1, 10 }, { 2, 50000 }, { 50000, 90000 } };
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (size_t i = 0; i < 2 * COUNT_OF(pairs); i++) {
        group g = { MPI_COMM_WORLD, world_rank, world_size, i % 2, 0 };
        check_counts(&g, pairs[i / 2][0], pairs[i / 2][1]);
        check_counts(&g, pairs[i / 2][1], pairs[i / 2][0]);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}
