/* Many calls at once, from one thread and from several. */
#include "tests/mpi/collectives/cases.h"

#include <pthread.h>
#include <sched.h>

enum { CALLS = 40, THREADS = 3, ROUNDS = 30 };

/* Other threads get in while it runs. */
/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void add_slowly(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    (void) type;
    sched_yield();
    for (int i = 0; i < *count; i++)
        ((int *) later)[i] += ((int *) earlier)[i];
}

typedef struct {
    group g;
    int *data, count;
    bool is_sum;
} call;

/* The program frees the type and the operation while the call needs them. */
static call start(group g, MPI_Request *request)
{
    static const int counts[] = { 1, 30000, 500, 5, 3000 };
    call c = { g, NULL, counts[g.stamp % COUNT_OF(counts)], g.stamp % 2 };
    MPI_Datatype type;
    MPI_Op op;
    c.data = new_zeros(c.count * sizeof(int));
    for (int i = 0; i < c.count; i++)
        c.data[i] = value_of(&g, g.rank, i);
    MPI_Type_dup(MPI_INT, &type);
    MPI_Op_create(add_slowly, true, &op);
    if (c.is_sum)
        MPI_Iallreduce(MPI_IN_PLACE, c.data, c.count, type, op, g.comm, request);
    else
        MPI_Ibcast(c.data, c.count, type, (int) g.stamp / 2 % g.size, g.comm, request);
    MPI_Type_free(&type);
    MPI_Op_free(&op);
    return c;
}

static void finish(call *c, MPI_Request *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    for (int i = 0; i < c->count; i++) {
        int expected = c->is_sum ? 0 : value_of(&c->g, (int) c->g.stamp / 2 % c->g.size, i);
        for (int rank = 0; c->is_sum && rank < c->g.size; rank++)
            expected += value_of(&c->g, rank, i);
        CHECK_EQUAL(c->data[i], expected);
    }
    free(c->data);
}

/* On two communicators, of which one is freed meanwhile. Each rank waits in an order of its own. */
void outstanding(void)
{
    MPI_Comm other;
    call calls[CALLS];
    MPI_Request requests[CALLS];
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Barrier(other);
    for (unsigned i = 0; i < CALLS; i++) {
        calls[i] =
            start((group){ i % 3 ? MPI_COMM_WORLD : other, world_rank, world_size, false, i },
                  &requests[i]);
        if (i == CALLS - 5)
            MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Comm_free(&other);
    for (int i = 0; i < CALLS; i++) {
        int which = (CALLS - 1 - i + world_rank * 7) % CALLS;
        finish(&calls[which], &requests[which]);
    }
}

/* Each thread's progress also runs the other threads' calls. */
static void *work(void *parent)
{
    group g = { *(MPI_Comm *) parent, world_rank, world_size, true, 0 };
    for (; g.stamp < ROUNDS; g.stamp++) {
        MPI_Request request;
        int sum = 1;
        if (g.stamp % 10 == 0)
            MPI_Comm_dup(*(MPI_Comm *) parent, &g.comm);
        call c = start(g, &request);
        reduce(&g, MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, ALL);
        CHECK_EQUAL(sum, g.size);
        finish(&c, &request);
        if (g.stamp % 10 == 9)
            MPI_Comm_free(&g.comm);
    }
    return NULL;
}

void threads(void)
{
    pthread_t workers[THREADS];
    MPI_Comm comms[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        CHECK_EQUAL(pthread_create(&workers[i], NULL, work, &comms[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(workers[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}
