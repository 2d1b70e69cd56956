#include "tests/mpi/workload/workload.h"

#include <stdlib.h>

/* What one call is given. The data of rank r is the pattern seed + r. */
typedef struct {
    const team *team;
    int size, root;
    uint64_t seed;
    bool variant; /* in place, or not blocking */
} call;

static void check_sum(const call *c, const uint32_t *actual, int ranks)
{
    size_t count = c->size / sizeof(uint32_t);
    uint32_t *sum = new_zeros(c->size), *term = new_zeros(c->size);
    for (int rank = 0; rank < ranks; rank++) {
        fill_pattern(term, c->size, c->seed + rank);
        for (size_t i = 0; i < count; i++)
            sum[i] += term[i];
    }
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(actual[i], sum[i]);
    free(term);
    free(sum);
}

static void barrier(const call *c)
{
    MPI_Barrier(c->team->comm);
}

static void broadcast(const call *c)
{
    const team *t = c->team;
    void *buffer = new_guarded(c->size);
    fill_pattern(buffer, c->size, c->seed + t->rank);
    if (c->variant) {
        MPI_Request request;
        MPI_Ibcast(buffer, c->size, MPI_BYTE, c->root, t->comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Bcast(buffer, c->size, MPI_BYTE, c->root, t->comm);
    }
    CHECK_PATTERN(buffer, c->size, c->seed + c->root);
    free_guarded(buffer, c->size);
}

static void reduce(const call *c)
{
    const team *t = c->team;
    void *mine = new_pattern(c->size, c->seed + t->rank), *sum = new_zeros(c->size);
    bool in_place = c->variant && t->rank == c->root;
    MPI_Reduce(in_place ? MPI_IN_PLACE : mine, in_place ? mine : sum, c->size / 4, MPI_UINT32_T,
               MPI_SUM, c->root, t->comm);
    if (t->rank == c->root)
        check_sum(c, in_place ? mine : sum, t->size);
    free(mine);
    free(sum);
}

static void sum_on_all(const call *c, bool prefix)
{
    const team *t = c->team;
    void *mine = new_pattern(c->size, c->seed + t->rank), *sum = new_zeros(c->size);
    (prefix ? MPI_Scan : MPI_Allreduce)(c->variant ? MPI_IN_PLACE : mine, c->variant ? mine : sum,
                                        c->size / 4, MPI_UINT32_T, MPI_SUM, t->comm);
    check_sum(c, c->variant ? mine : sum, prefix ? t->rank + 1 : t->size);
    free(mine);
    free(sum);
}

static void allreduce(const call *c)
{
    sum_on_all(c, false);
}

static void scan(const call *c)
{
    sum_on_all(c, true);
}

static void gather(const call *c)
{
    const team *t = c->team;
    int each = c->size / t->size;
    void *mine = new_pattern(each, c->seed + t->rank);
    uint8_t *all = new_guarded((size_t) each * t->size);
    if (c->variant)
        MPI_Gather(mine, each, MPI_BYTE, all, each, MPI_BYTE, c->root, t->comm);
    else
        MPI_Allgather(mine, each, MPI_BYTE, all, each, MPI_BYTE, t->comm);
    for (int rank = 0; (!c->variant || t->rank == c->root) && rank < t->size; rank++)
        CHECK_PATTERN(all + (size_t) rank * each, each, c->seed + rank);
    free_guarded(all, (size_t) each * t->size);
    free(mine);
}

static void all_to_all(const call *c)
{
    const team *t = c->team;
    int each = c->size / t->size;
    uint8_t *out = new_zeros(c->size), *in = new_guarded((size_t) each * t->size);
    for (int rank = 0; rank < t->size; rank++)
        fill_pattern((c->variant ? in : out) + (size_t) rank * each, each,
                     c->seed + t->rank * t->size + rank);
    MPI_Alltoall(c->variant ? MPI_IN_PLACE : out, each, MPI_BYTE, in, each, MPI_BYTE, t->comm);
    for (int rank = 0; rank < t->size; rank++)
        CHECK_PATTERN(in + (size_t) rank * each, each, c->seed + rank * t->size + t->rank);
    free_guarded(in, (size_t) each * t->size);
    free(out);
}

void run_collective(team *t)
{
    static void (*const kinds[])(const call *) = { barrier, broadcast, reduce,    allreduce,
                                                   scan,    gather,    all_to_all };
    call c = { .team = t };
    c.size = random_size(&t->random);
    c.root = draw(t, t->size);
    c.seed = next_random(&t->random);
    c.variant = draw(t, 3) == 0;
    kinds[draw(t, COUNT_OF(kinds))](&c);
}
