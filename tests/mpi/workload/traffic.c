#include "tests/mpi/workload/workload.h"

#include <stdlib.h>

enum { MOST_MESSAGES = 80, BLOCK = 7, STRIDE = 11 };

typedef enum { POSTED_EARLY, RECEIVED_LATE, PROBED_LATE, RECEIVE_KINDS } receive_kind;

typedef struct {
    int source, target, size, tag;
    uint64_t seed;
    receive_kind kind;
    bool synchronous, strided, any_source;
    uint8_t *out, *in;
    MPI_Request send, receive;
} message;

struct traffic {
    const team *team;
    int count;
    message messages[MOST_MESSAGES];
};

static void start_send(const team *t, message *m)
{
    MPI_Datatype type;
    int blocks = m->size / BLOCK;
    if (m->strided) {
        m->out = new_zeros((size_t) blocks * STRIDE);
        for (int at = 0; at < m->size; at++)
            m->out[at / BLOCK * STRIDE + at % BLOCK] = pattern_byte(at, m->seed);
        MPI_Type_vector(blocks, BLOCK, STRIDE, MPI_BYTE, &type);
    } else {
        m->out = new_pattern(m->size, m->seed);
        MPI_Type_contiguous(m->size, MPI_BYTE, &type);
    }
    MPI_Type_commit(&type);
    (m->synchronous ? MPI_Issend : MPI_Isend)(m->out, 1, type, m->target, m->tag, t->comm,
                                              &m->send);
    MPI_Type_free(&type);
}

static void start_receive(const team *t, message *m)
{
    int source = m->any_source ? MPI_ANY_SOURCE : m->source;
    m->in = new_guarded(m->size);
    if (m->kind == PROBED_LATE) {
        MPI_Message matched;
        MPI_Mprobe(source, m->tag, t->comm, &matched, MPI_STATUS_IGNORE);
        MPI_Imrecv(m->in, m->size, MPI_BYTE, &matched, &m->receive);
    } else {
        MPI_Irecv(m->in, m->size, MPI_BYTE, source, m->tag, t->comm, &m->receive);
    }
}

/* A tag stands for a source and a kind of receive. So wildcards have one right match, while
 * messages that share a tag must keep their order. */
static message plan_message(team *t)
{
    message m = { .send = MPI_REQUEST_NULL, .receive = MPI_REQUEST_NULL };
    m.source = draw(t, t->size);
    m.target = draw(t, t->size);
    m.size = random_size(&t->random);
    m.seed = next_random(&t->random);
    m.kind = draw(t, RECEIVE_KINDS);
    m.synchronous = draw(t, 6) == 0;
    m.strided = draw(t, 5) == 0;
    m.any_source = draw(t, 3) == 0;
    m.tag = m.source * RECEIVE_KINDS + (int) m.kind;
    if (m.strided)
        m.size -= m.size % BLOCK;
    return m;
}

traffic *start_traffic(team *t)
{
    traffic *started = new_zeros(sizeof *started);
    started->team = t;
    started->count = draw(t, MOST_MESSAGES + 1);
    for (message *m = started->messages; m < started->messages + started->count; m++) {
        *m = plan_message(t);
        if (m->target == t->rank && m->kind == POSTED_EARLY)
            start_receive(t, m);
        if (m->source == t->rank)
            start_send(t, m);
    }
    return started;
}

void finish_traffic(traffic *started)
{
    const team *t = started->team;
    message *end = started->messages + started->count;
    for (message *m = started->messages; m < end; m++)
        if (m->target == t->rank && m->kind != POSTED_EARLY)
            start_receive(t, m);
    for (message *m = started->messages; m < end; m++) {
        MPI_Status status;
        MPI_Wait(&m->send, MPI_STATUS_IGNORE);
        free(m->out);
        if (m->target == t->rank) {
            MPI_Wait(&m->receive, &status);
            CHECK_EQUAL(status.MPI_SOURCE, m->source);
            check_received(m->in, m->size, m->seed, &status);
        }
    }
    free(started);
}
