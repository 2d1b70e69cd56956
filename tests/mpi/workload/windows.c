/* Every rank keeps a model of every rank's part. An epoch cuts each part into pieces at random
 * bytes, so that neighbours in a cache line get different origins and operations. */
#include "tests/mpi/workload/workload.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PIECES = 12, WORD = sizeof(uint64_t) };

typedef enum { FENCE, POST_AND_START, LOCK_ALL, LOCK_EACH, SYNC_KINDS } sync_kind;

/* A buffer that MPI may use until the epoch ends, when it must equal `expected` if there is one. */
typedef struct held {
    struct held *next;
    uint8_t *bytes, *expected;
    int size;
} held;

typedef struct {
    uint8_t *model;
    int size;
} part;

typedef struct {
    team *team;
    MPI_Win handle;
    MPI_Group group;
    sync_kind sync;
    uint8_t *memory;
    part *parts;
    held *buffers;
} window;

typedef struct {
    int origin, target, offset, size;
    uint8_t *model;
} piece;

static void *copy_of(const void *bytes, int size)
{
    return memcpy(new_zeros(size), bytes, size);
}

static void *hold(window *w, void *bytes, int size, const void *expected)
{
    held *h = new_zeros(sizeof *h);
    *h = (held){ w->buffers, bytes, expected ? copy_of(expected, size) : NULL, size };
    w->buffers = h;
    return bytes;
}

static void *to_send(window *w, const void *bytes, int size)
{
    return hold(w, copy_of(bytes, size), size, NULL);
}

static void *to_receive(window *w, const void *expected, int size)
{
    return hold(w, new_zeros(size), size, expected);
}

static void check_same(const uint8_t *actual, const uint8_t *expected, int size, const char *what)
{
    for (int at = 0; at < size; at++)
        if (actual[at] != expected[at])
            FAIL_TEST("byte %d of %d in %s is 0x%02x, not 0x%02x", at, size, what, actual[at],
                      expected[at]);
}

static void release_buffers(window *w)
{
    while (w->buffers) {
        held *h = w->buffers;
        w->buffers = h->next;
        if (h->expected)
            check_same(h->bytes, h->expected, h->size, "a fetched buffer");
        free(h->bytes);
        free(h->expected);
        free(h);
    }
}

static void put(window *w, piece p)
{
    fill_pattern(p.model, p.size, next_random(&w->team->random));
    if (p.origin == w->team->rank)
        MPI_Put(to_send(w, p.model, p.size), p.size, MPI_BYTE, p.target, p.offset, p.size, MPI_BYTE,
                w->handle);
}

static void put_strided(window *w, piece p)
{
    int block = 1 + draw(w->team, 100), stride = block + 1 + draw(w->team, 100);
    int blocks = p.size / stride, size = blocks * block;
    uint8_t *data = hold(w, new_pattern(size, next_random(&w->team->random)), size, NULL);
    for (int i = 0; i < blocks; i++)
        memcpy(p.model + (size_t) i * stride, data + (size_t) i * block, block);
    if (p.origin == w->team->rank) {
        MPI_Datatype type;
        MPI_Type_vector(blocks, block, stride, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        MPI_Put(data, size, MPI_BYTE, p.target, p.offset, 1, type, w->handle);
        MPI_Type_free(&type);
    }
}

static void get(window *w, piece p)
{
    if (p.origin == w->team->rank)
        MPI_Get(to_receive(w, p.model, p.size), p.size, MPI_BYTE, p.target, p.offset, p.size,
                MPI_BYTE, w->handle);
}

/* Shrinks a piece to the aligned words in it, and returns their number. */
static int keep_words(piece *p)
{
    int skipped = (WORD - p->offset % WORD) % WORD;
    if (skipped > p->size)
        return 0;
    p->offset += skipped;
    p->model += skipped;
    p->size = (p->size - skipped) / WORD * WORD;
    return p->size / WORD;
}

/* Adds random words to the model, and returns them. */
static uint64_t *add_terms(window *w, piece p)
{
    uint64_t *terms = hold(w, new_pattern(p.size, next_random(&w->team->random)), p.size, NULL);
    for (int i = 0; i < p.size / WORD; i++)
        ((uint64_t *) p.model)[i] += terms[i];
    return terms;
}

static void accumulate_from_many(window *w, piece p)
{
    int words = keep_words(&p);
    for (int left = words > 0 ? 3 : 0; left > 0; left--) {
        uint64_t *terms = add_terms(w, p);
        if (draw(w->team, w->team->size) == w->team->rank)
            MPI_Accumulate(terms, words, MPI_UINT64_T, p.target, p.offset, words, MPI_UINT64_T,
                           MPI_SUM, w->handle);
    }
}

static void fetch_and_add(window *w, piece p)
{
    int words = keep_words(&p);
    if (words == 0)
        return;
    void *old = p.origin == w->team->rank ? to_receive(w, p.model, p.size) : NULL;
    uint64_t *terms = add_terms(w, p);
    if (old && words == 1)
        MPI_Fetch_and_op(terms, old, MPI_UINT64_T, p.target, p.offset, MPI_SUM, w->handle);
    else if (old)
        MPI_Get_accumulate(terms, words, MPI_UINT64_T, old, words, MPI_UINT64_T, p.target, p.offset,
                           words, MPI_UINT64_T, MPI_SUM, w->handle);
}

static void compare_and_swap(window *w, piece p)
{
    if (keep_words(&p) == 0)
        return;
    uint64_t *word = (uint64_t *) p.model, fresh = next_random(&w->team->random);
    uint64_t guess = *word + draw(w->team, 2);
    if (p.origin == w->team->rank)
        MPI_Compare_and_swap(to_send(w, &fresh, WORD), to_send(w, &guess, WORD),
                             to_receive(w, word, WORD), MPI_UINT64_T, p.target, p.offset,
                             w->handle);
    if (guess == *word)
        *word = fresh;
}

static void access_part(window *w, int target)
{
    static void (*const operations[])(window *, piece) = {
        put, put, put_strided, get, get, accumulate_from_many, fetch_and_add, compare_and_swap
    };
    team *t = w->team;
    const part *whole = &w->parts[target];
    for (int i = 0, offset = 0; i < MOST_PIECES && offset < whole->size; i++) {
        int left = whole->size - offset;
        piece p = { .target = target, .offset = offset, .model = whole->model + offset };
        p.origin = draw(t, t->size);
        p.size = 1 + draw(t, left > 24 && draw(t, 2) ? 24 : left);
        operations[draw(t, COUNT_OF(operations))](w, p);
        offset += p.size;
    }
}

static void run_epoch(window *w)
{
    if (w->sync == FENCE) {
        MPI_Win_fence(0, w->handle);
    } else if (w->sync == POST_AND_START) {
        MPI_Win_post(w->group, 0, w->handle);
        MPI_Win_start(w->group, 0, w->handle);
    } else if (w->sync == LOCK_ALL) {
        MPI_Win_lock_all(0, w->handle);
    }
    for (int target = 0; target < w->team->size; target++) {
        int lock = draw(w->team, 2) ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE;
        if (w->sync == LOCK_EACH)
            MPI_Win_lock(lock, target, 0, w->handle);
        access_part(w, target);
        if (w->sync == LOCK_EACH)
            MPI_Win_unlock(target, w->handle);
    }
    if (w->sync == FENCE) {
        MPI_Win_fence(0, w->handle);
    } else if (w->sync == POST_AND_START) {
        MPI_Win_complete(w->handle);
        MPI_Win_wait(w->handle);
    } else if (w->sync == LOCK_ALL) {
        MPI_Win_unlock_all(w->handle);
    }
    release_buffers(w);
}

/* Plain loads and stores between epochs, as the separate memory model allows them. */
static void access_locally(window *w, bool first)
{
    team *t = w->team;
    const part *own = &w->parts[t->rank];
    bool passive = w->sync == LOCK_ALL || w->sync == LOCK_EACH;
    if (passive) {
        MPI_Barrier(t->comm);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, t->rank, 0, w->handle);
    }
    if (!first)
        check_same(w->memory, own->model, own->size, "the window");
    for (const part *p = w->parts; p < w->parts + t->size; p++) {
        int offset = first ? 0 : draw(t, p->size + 1);
        int size = first ? p->size : draw(t, p->size - offset + 1);
        uint64_t seed = next_random(&t->random);
        fill_pattern(p->model + offset, size, seed);
        if (p == own && size > 0)
            fill_pattern(w->memory + offset, size, seed);
    }
    if (passive) {
        MPI_Win_unlock(t->rank, w->handle);
        MPI_Barrier(t->comm);
    }
}

void run_window(team *t)
{
    MPI_Info info;
    window w = { .team = t, .sync = draw(t, SYNC_KINDS) };
    w.parts = new_zeros(t->size * sizeof *w.parts);
    for (part *p = w.parts; p < w.parts + t->size; p++) {
        p->size = random_size(&t->random);
        p->model = new_zeros(p->size);
    }
    MPI_Info_create(&info);
    MPI_Info_set(info, "cxl_window", draw(t, 2) ? "direct" : "relayed");
    MPI_Win_allocate(w.parts[t->rank].size, 1, info, t->comm, &w.memory, &w.handle);
    MPI_Info_free(&info);
    MPI_Win_get_group(w.handle, &w.group);

    access_locally(&w, true);
    for (int epochs = 1 + draw(t, 4); epochs > 0; epochs--) {
        run_epoch(&w);
        access_locally(&w, false);
    }

    MPI_Group_free(&w.group);
    MPI_Win_free(&w.handle);
    for (int rank = 0; rank < t->size; rank++)
        free(w.parts[rank].model);
    free(w.parts);
}
