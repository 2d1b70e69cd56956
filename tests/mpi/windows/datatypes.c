/* The predefined operations on the predefined datatypes, and derived datatypes of several MiB. */
#include "tests/mpi/windows/windows.h"

#include <complex.h>

enum { INTEGER = 1, REAL = 2, COMPLEX = 4, LOGICAL = 8, BYTE = 16, PAIR = 32, ANY = 63 };
enum { COUNT = 11, MAX_EXTENT = 32, ARRAY = COUNT * MAX_EXTENT };

#define NUMBERS(X)                                                                                 \
    X(SIGNED_CHAR, signed char, INTEGER)                                                           \
    X(UNSIGNED_SHORT, unsigned short, INTEGER)                                                     \
    X(INT, int, INTEGER)                                                                           \
    X(UINT64_T, uint64_t, INTEGER)                                                                 \
    X(FLOAT, float, REAL)                                                                          \
    X(DOUBLE, double, REAL)                                                                        \
    X(LONG_DOUBLE, long double, REAL)                                                              \
    X(C_FLOAT_COMPLEX, float complex, COMPLEX)                                                     \
    X(C_DOUBLE_COMPLEX, double complex, COMPLEX)                                                   \
    X(C_LONG_DOUBLE_COMPLEX, long double complex, COMPLEX)                                         \
    X(C_BOOL, bool, LOGICAL)                                                                       \
    X(BYTE, unsigned char, BYTE)
#define PAIRS(X)                                                                                   \
    X(SHORT_INT, short, PAIR)                                                                      \
    X(2INT, int, PAIR)                                                                             \
    X(FLOAT_INT, float, PAIR)                                                                      \
    X(LONG_INT, long, PAIR)                                                                        \
    X(DOUBLE_INT, double, PAIR)                                                                    \
    X(LONG_DOUBLE_INT, long double, PAIR)

/* Defines functions that set an element, and that compare two without their padding. */
#define NUMBER_FUNCTIONS(name, c_type, group)                                                      \
    static void set_##name(void *to, int value)                                                    \
    {                                                                                              \
        *(c_type *) to = (c_type) (value % 4);                                                     \
    }                                                                                              \
    static bool same_##name(const void *a, const void *b)                                          \
    {                                                                                              \
        return *(const c_type *) a == *(const c_type *) b;                                         \
    }
#define PAIR_FUNCTIONS(name, c_type, group)                                                        \
    typedef struct {                                                                               \
        c_type value;                                                                              \
        int index;                                                                                 \
    } pair_##name;                                                                                 \
    static void set_##name(void *to, int value)                                                    \
    {                                                                                              \
        *(pair_##name *) to = (pair_##name){ (c_type) (value % 4), value };                        \
    }                                                                                              \
    static bool same_##name(const void *a, const void *b)                                          \
    {                                                                                              \
        const pair_##name *left = a, *right = b;                                                   \
        return left->value == right->value && left->index == right->index;                         \
    }
NUMBERS(NUMBER_FUNCTIONS)
PAIRS(PAIR_FUNCTIONS)

typedef struct {
    const char *name;
    MPI_Datatype type;
    unsigned group;
    void (*set)(void *to, int value);
    bool (*same)(const void *a, const void *b);
} element;

#define ROW(name, c_type, group) { #name, MPI_##name, group, set_##name, same_##name },
static const element elements[] = { NUMBERS(ROW) PAIRS(ROW) };

static const struct {
    MPI_Op op;
    unsigned groups;
} reductions[] = {
    { MPI_MAX, INTEGER | REAL },
    { MPI_MIN, INTEGER | REAL },
    { MPI_SUM, INTEGER | REAL | COMPLEX },
    { MPI_PROD, INTEGER | REAL | COMPLEX },
    { MPI_LAND, INTEGER | LOGICAL },
    { MPI_LOR, INTEGER | LOGICAL },
    { MPI_LXOR, INTEGER | LOGICAL },
    { MPI_BAND, INTEGER | BYTE },
    { MPI_BOR, INTEGER | BYTE },
    { MPI_BXOR, INTEGER | BYTE },
    { MPI_MAXLOC, PAIR },
    { MPI_MINLOC, PAIR },
    { MPI_REPLACE, ANY },
    { MPI_NO_OP, ANY },
};

/* The first element goes alone, and the others together into every other place. */
static void reduce_at(const window *w, MPI_Aint at, const element *e, MPI_Op op)
{
    _Alignas(MAX_EXTENT) char first[ARRAY], operands[ARRAY], expected[ARRAY], old[ARRAY],
        now[ARRAY];
    int target = (w->rank + 1) % w->ranks;
    MPI_Aint lower = 0, extent = 0;
    MPI_Datatype all, rest;
    MPI_Type_get_extent(e->type, &lower, &extent);
    MPI_Type_vector(COUNT, 1, 2, e->type, &all);
    MPI_Type_vector(COUNT - 1, 1, 2, e->type, &rest);
    for (int i = 0; i < COUNT; i++) {
        e->set(first + i * extent, i + 2);
        e->set(operands + i * extent, 3 + i * i / 2);
    }
    memcpy(expected, op == MPI_REPLACE ? operands : first, COUNT * extent);
    if (op != MPI_REPLACE && op != MPI_NO_OP)
        MPI_Reduce_local(operands, expected, COUNT, e->type, op);

    MPI_Put(first, COUNT, e->type, target, at, 1, committed(&all), w->win);
    MPI_Win_flush(target, w->win);
    MPI_Fetch_and_op(operands, old, e->type, target, at, op, w->win);
    MPI_Get_accumulate(operands + extent, COUNT - 1, e->type, old + extent, COUNT - 1, e->type,
                       target, at + 2 * extent, 1, committed(&rest), op, w->win);
    MPI_Win_flush(target, w->win);
    MPI_Get(now, COUNT, e->type, target, at, 1, all, w->win);
    MPI_Win_flush(target, w->win);
    for (MPI_Aint i = 0; i < COUNT * extent; i += extent)
        if (!e->same(old + i, first + i) || !e->same(now + i, expected + i))
            FAIL_TEST("operation %#x on MPI_%s at %ld: element %ld", op, e->name, at, i / extent);
    MPI_Type_free(&all);
    MPI_Type_free(&rest);
}

void every_reduction(void)
{
    window w = new_window(MPI_COMM_WORLD, 3 * ARRAY, 1);
    MPI_Win_lock_all(0, w.win);
    for (const element *e = elements; e < elements + COUNT_OF(elements); e++)
        for (size_t i = 0; i < COUNT_OF(reductions); i++)
            if (reductions[i].groups & e->group) {
                reduce_at(&w, 0, e, reductions[i].op);
                reduce_at(&w, 61, e, reductions[i].op);
            }
    MPI_Win_unlock_all(w.win);
    MPI_Win_free(&w.win);
}

typedef struct {
    char letter;
    double number;
} record;

/* Records pack into 9 bytes and pairs into 12, so no power of two ends between two elements. */
enum { RECORDS = 130000 };

static MPI_Datatype record_type(void)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){ 1, 1 }, (MPI_Aint[]){ 0, offsetof(record, number) },
                           (MPI_Datatype[]){ MPI_CHAR, MPI_DOUBLE }, &type);
    return committed(&type);
}

static void move_records(const window *w, int target)
{
    record *sent = new_zeros(RECORDS * sizeof *sent), *back = new_zeros(RECORDS * sizeof *back);
    MPI_Datatype type = record_type();
    for (int i = 0; i < RECORDS; i++)
        sent[i] = (record){ (char) (i % 100), i + 0.5 };
    MPI_Win_fence(0, w->win);
    MPI_Put(sent, RECORDS, type, target, 0, RECORDS, type, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(back, RECORDS, type, target, 0, RECORDS, type, w->win);
    MPI_Win_fence(0, w->win);
    const record *own = w->base;
    for (int i = 0; i < RECORDS; i++) {
        CHECK(own[i].letter == sent[i].letter && own[i].number == sent[i].number);
        CHECK(back[i].letter == sent[i].letter && back[i].number == sent[i].number);
        CHECK_EQUAL((&own[i].letter)[1], 0);
    }
    MPI_Type_free(&type);
    free(sent);
    free(back);
}

static void reduce_pairs(const window *w, int target)
{
    pair_DOUBLE_INT *own = w->base, *offers = new_zeros(2 * RECORDS * sizeof *offers);
    pair_DOUBLE_INT *old = offers + RECORDS;
    for (int i = 0; i < RECORDS; i++) {
        own[i] = (pair_DOUBLE_INT){ i % 3, -i };
        offers[i] = (pair_DOUBLE_INT){ 1.5, i };
    }
    MPI_Win_fence(0, w->win);
    MPI_Get_accumulate(offers, RECORDS, MPI_DOUBLE_INT, old, RECORDS, MPI_DOUBLE_INT, target, 0,
                       RECORDS, MPI_DOUBLE_INT, MPI_MAXLOC, w->win);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < RECORDS; i++) {
        CHECK(old[i].value == i % 3 && old[i].index == -i);
        CHECK(same_DOUBLE_INT(&own[i], i % 3 == 2 ? &old[i] : &offers[i]));
    }
    free(offers);
}

void large_datatypes(void)
{
    window w = new_window(MPI_COMM_WORLD, RECORDS * sizeof(record), 1);
    move_records(&w, (w.rank + 1) % w.ranks);
    reduce_pairs(&w, (w.rank + 1) % w.ranks);
    MPI_Win_free(&w.win);
}
