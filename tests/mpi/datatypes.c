/* Derived datatypes on either side or on both. MPI_Unpack, which involves no other rank, says
 * where each byte belongs, and the gaps between elements must stay as they were. */
#include "tests/mpi/support/messages.h"

#include <stdlib.h>
#include <string.h>

enum { BACKGROUND = 7777 };

/* 15 bytes, so that no chunk of a power of two ends where an element does. */
static MPI_Datatype odd_struct(void)
{
    MPI_Datatype type;
    MPI_Type_create_struct(3, (int[]){ 1, 1, 3 }, (MPI_Aint[]){ 0, 8, 18 },
                           (MPI_Datatype[]){ MPI_CHAR, MPI_DOUBLE, MPI_SHORT }, &type);
    return type;
}

/* No gaps, but the elements of odd_struct(). */
static MPI_Datatype dense_struct(void)
{
    MPI_Datatype type, dense;
    MPI_Type_create_struct(3, (int[]){ 1, 1, 3 }, (MPI_Aint[]){ 0, 1, 9 },
                           (MPI_Datatype[]){ MPI_CHAR, MPI_DOUBLE, MPI_SHORT }, &type);
    MPI_Type_create_resized(type, 0, 15, &dense);
    MPI_Type_free(&type);
    return dense;
}

static MPI_Datatype vector(void)
{
    MPI_Datatype type;
    MPI_Type_vector(2, 3, 5, MPI_INT, &type);
    return type;
}

static MPI_Datatype backwards(void)
{
    MPI_Datatype type;
    MPI_Type_indexed(3, (int[]){ 1, 3, 2 }, (int[]){ 9, 4, 0 }, MPI_INT, &type);
    return type;
}

static MPI_Datatype subarray(void)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(2, (int[]){ 4, 4 }, (int[]){ 3, 2 }, (int[]){ 1, 1 }, MPI_ORDER_C,
                             MPI_INT, &type);
    return type;
}

/* Contiguous, but not at the start of the buffer. */
static MPI_Datatype shifted(void)
{
    MPI_Datatype type;
    MPI_Type_create_hindexed(1, (int[]){ 6 }, (MPI_Aint[]){ 20 }, MPI_INT, &type);
    return type;
}

/* A predefined type that has a gap. */
static MPI_Datatype short_int(void)
{
    MPI_Datatype type;
    MPI_Type_dup(MPI_SHORT_INT, &type);
    return type;
}

static MPI_Datatype packed(void)
{
    MPI_Datatype type;
    MPI_Type_dup(MPI_PACKED, &type);
    return type;
}

typedef MPI_Datatype type_maker(void);

typedef struct {
    MPI_Datatype type;
    int count;
    size_t span;
    uint8_t *image; /* the buffer with the message in it */
} layout;

static int type_size(type_maker *make)
{
    int size;
    MPI_Datatype type = make();
    MPI_Type_size(type, &size);
    MPI_Type_free(&type);
    return size;
}

/* The span has room for one more element than the message fills. */
static layout lay_out(type_maker *make, int bytes, uint64_t seed)
{
    MPI_Aint lower, extent;
    layout l = { .type = make(), .count = bytes / type_size(make) };
    MPI_Type_commit(&l.type);
    MPI_Type_get_extent(l.type, &lower, &extent);
    l.span = lower + (l.count + 1) * extent;
    l.image = new_pattern(l.span, BACKGROUND);
    void *stream = new_pattern(bytes, seed);
    MPI_Unpack(stream, bytes, &(int){ 0 }, l.image, l.count, l.type, MPI_COMM_WORLD);
    free(stream);
    return l;
}

/* Both sides free the datatype while the library still needs it. */
static void send_typed(layout *l)
{
    MPI_Request request;
    await_notice(partner());
    MPI_Isend(l->image, l->count, l->type, partner(), 1, MPI_COMM_WORLD, &request);
    MPI_Type_free(&l->type);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive_typed(layout *l, int bytes, bool arrives_first)
{
    MPI_Request request;
    MPI_Status status;
    uint8_t *buffer = new_guarded(l->span);
    fill_pattern(buffer, l->span, BACKGROUND);
    if (arrives_first) {
        notify(partner());
        MPI_Probe(partner(), 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Irecv(buffer, l->count + 1, l->type, partner(), 1, MPI_COMM_WORLD, &request);
    MPI_Type_free(&l->type);
    if (!arrives_first)
        notify(partner());
    MPI_Wait(&request, &status);
    CHECK_EQUAL(received_bytes(&status), bytes);
    for (size_t at = 0; at < l->span; at++)
        if (buffer[at] != l->image[at])
            FAIL_TEST("byte %zu is wrong after a message of %d bytes", at, bytes);
    free_guarded(buffer, l->span);
}

/* Sends each size from `one` to `other` and back, to a posted receive and ahead of it. */
static void exchange(type_maker *one, type_maker *other)
{
    static const int sizes[] = { 0, 1, 46, 190, 230, 4100, 65540, 200000, 1200000 };
    int unit = type_size(one);
    for (size_t n = 0; n < 4 * COUNT_OF(sizes); n++) {
        int bytes = (sizes[n / 4] + unit - 1) / unit * unit;
        layout l = lay_out(is_sender() ? one : other, bytes, n);
        if (is_sender() == n % 2)
            send_typed(&l);
        else
            receive_typed(&l, bytes, n / 2 % 2);
        free(l.image);
    }
}

static void contiguous_and_derived(void)
{
    type_maker *const makers[] = { odd_struct, vector, backwards, shifted, short_int };
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        exchange(makers[i], packed);
    exchange(odd_struct, dense_struct);
}

static void derived_on_both_sides(void)
{
    exchange(odd_struct, odd_struct);
    exchange(vector, backwards);
    exchange(subarray, shifted);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = { TEST_CASE(contiguous_and_derived),
                                       TEST_CASE(derived_on_both_sides) };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
