/* Every operation under every synchronisation, from every rank to every rank, with each shape of
 * datatype on each side. An origin has a slot of ints in each part, which shares lines with its
 * neighbours' slots. The slots lie across a boundary of the blocks that a direct window tracks. */
#include "tests/mpi/windows/windows.h"

enum { ELEMENTS = 35, SLOT = 3 * ELEMENTS, FIRST_SLOT = 4096 - SLOT - 3, MAX_RANKS = 8 };

typedef enum { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP } operation;
typedef enum { CONTIGUOUS, STRIDED, BACKWARDS, SHAPES } shape;

typedef struct {
    window w;
    MPI_Group all;
    MPI_Datatype types[SHAPES];
    int round;
    operation operation;
    bool by_request;
    shape origin_shape, target_shape;
    int operands[SLOT], compares[MAX_RANKS][ELEMENTS], results[MAX_RANKS][SLOT];
} trial;

static int place_of(shape of, int element)
{
    return of == CONTIGUOUS ? element : of == STRIDED ? 3 * element : SLOT - 1 - 2 * element;
}

static int initial(const trial *t, int target, int index)
{
    return t->round * 10000 + target * 1000 + index;
}

static int operand(const trial *t, int origin, int element)
{
    return -(t->round * 7 + origin * 100 + element + 1);
}

static void store_initial(const trial *t)
{
    for (int i = 0; i < t->w.ranks * SLOT; i++)
        ((int *) t->w.base)[FIRST_SLOT + i] = initial(t, t->w.rank, i);
}

/* Only the even elements compare equal. */
static void issue_singly(trial *t, int target)
{
    for (int element = 0; element < ELEMENTS; element++) {
        int here = place_of(t->origin_shape, element);
        int there = t->w.rank * SLOT + place_of(t->target_shape, element);
        int *compare = &t->compares[target][element];
        *compare = initial(t, target, there) + element % 2;
        if (t->operation == FETCH_AND_OP)
            MPI_Fetch_and_op(&t->operands[here], &t->results[target][here], MPI_INT, target,
                             FIRST_SLOT + there, MPI_SUM, t->w.win);
        else
            MPI_Compare_and_swap(&t->operands[here], compare, &t->results[target][here], MPI_INT,
                                 target, FIRST_SLOT + there, t->w.win);
    }
}

static void issue(trial *t, int target)
{
    MPI_Datatype mine = t->types[t->origin_shape], theirs = t->types[t->target_shape];
    MPI_Aint slot = FIRST_SLOT + t->w.rank * SLOT;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win win = t->w.win;
    int *from = t->operands, *to = t->results[target];
    if (t->operation == PUT && t->by_request)
        MPI_Rput(from, 1, mine, target, slot, 1, theirs, win, &request);
    else if (t->operation == PUT)
        MPI_Put(from, 1, mine, target, slot, 1, theirs, win);
    else if (t->operation == GET && t->by_request)
        MPI_Rget(to, 1, mine, target, slot, 1, theirs, win, &request);
    else if (t->operation == GET)
        MPI_Get(to, 1, mine, target, slot, 1, theirs, win);
    else if (t->operation == ACCUMULATE && t->by_request)
        MPI_Raccumulate(from, 1, mine, target, slot, 1, theirs, MPI_SUM, win, &request);
    else if (t->operation == ACCUMULATE)
        MPI_Accumulate(from, 1, mine, target, slot, 1, theirs, MPI_SUM, win);
    else if (t->operation == GET_ACCUMULATE && t->by_request)
        MPI_Rget_accumulate(from, 1, mine, to, 1, mine, target, slot, 1, theirs, MPI_SUM, win,
                            &request);
    else if (t->operation == GET_ACCUMULATE)
        MPI_Get_accumulate(from, 1, mine, to, 1, mine, target, slot, 1, theirs, MPI_SUM, win);
    else
        issue_singly(t, target);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void issue_to_all(trial *t)
{
    for (int target = 0; target < t->w.ranks; target++)
        issue(t, target);
}

static void compare_slots(const trial *t, const char *what, const int *seen, const int *expected)
{
    for (int i = 0; i < SLOT; i++)
        if (seen[i] != expected[i])
            FAIL_TEST("round %d, operation %d: int %d of %s is %d, not %d", t->round, t->operation,
                      i, what, seen[i], expected[i]);
}

static void check_part(const trial *t)
{
    for (int origin = 0; origin < t->w.ranks; origin++) {
        int expected[SLOT];
        for (int i = 0; i < SLOT; i++)
            expected[i] = initial(t, t->w.rank, origin * SLOT + i);
        for (int element = 0; t->operation != GET && element < ELEMENTS; element++) {
            int *value = &expected[place_of(t->target_shape, element)];
            if (t->operation != PUT && t->operation != COMPARE_AND_SWAP)
                *value += operand(t, origin, element);
            else if (t->operation == PUT || element % 2 == 0)
                *value = operand(t, origin, element);
        }
        compare_slots(t, "a slot", (int *) t->w.base + FIRST_SLOT + origin * SLOT, expected);
    }
}

static void check_results(const trial *t)
{
    bool fetches = t->operation != PUT && t->operation != ACCUMULATE;
    for (int target = 0; target < t->w.ranks; target++) {
        int expected[SLOT] = { 0 };
        for (int element = 0; fetches && element < ELEMENTS; element++)
            expected[place_of(t->origin_shape, element)] =
                initial(t, target, t->w.rank * SLOT + place_of(t->target_shape, element));
        compare_slots(t, "a result", t->results[target], expected);
    }
}

static void by_fence(trial *t, bool assertions)
{
    store_initial(t);
    MPI_Win_fence(assertions ? MPI_MODE_NOPRECEDE : 0, t->w.win);
    issue_to_all(t);
    MPI_Win_fence(assertions ? MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED : 0,
                  t->w.win);
    check_part(t);
}

static void by_post_and_start(trial *t, bool assertions)
{
    store_initial(t);
    MPI_Win_post(t->all, assertions ? MPI_MODE_NOCHECK : 0, t->w.win);
    if (assertions)
        MPI_Barrier(t->w.comm);
    MPI_Win_start(t->all, assertions ? MPI_MODE_NOCHECK : 0, t->w.win);
    issue_to_all(t);
    MPI_Win_complete(t->w.win);
    for (int ended = 0; assertions && !ended;)
        MPI_Win_test(t->w.win, &ended);
    if (!assertions)
        MPI_Win_wait(t->w.win);
    check_part(t);
}

static void by_lock(trial *t, int type, int assertions)
{
    begin_own_access(&t->w);
    store_initial(t);
    end_own_access(&t->w);
    for (int target = 0; target < t->w.ranks; target++) {
        MPI_Win_lock(type, target, assertions, t->w.win);
        issue(t, target);
        if (t->round % 2)
            MPI_Win_flush_local(target, t->w.win);
        MPI_Win_unlock(target, t->w.win);
    }
    begin_own_access(&t->w);
    check_part(t);
    end_own_access(&t->w);
}

static void by_exclusive_lock(trial *t, bool assertions)
{
    (void) assertions; /* all ranks want the same locks */
    by_lock(t, MPI_LOCK_EXCLUSIVE, 0);
}

static void by_shared_lock(trial *t, bool assertions)
{
    by_lock(t, MPI_LOCK_SHARED, assertions ? MPI_MODE_NOCHECK : 0);
}

static void by_flush_and_sync(trial *t, bool assertions)
{
    MPI_Win_lock_all(assertions ? MPI_MODE_NOCHECK : 0, t->w.win);
    store_initial(t);
    MPI_Win_sync(t->w.win);
    MPI_Barrier(t->w.comm);
    issue_to_all(t);
    MPI_Win_flush_local_all(t->w.win);
    check_results(t);
    for (int target = 0; !assertions && target < t->w.ranks; target++)
        MPI_Win_flush(target, t->w.win);
    if (assertions)
        MPI_Win_flush_all(t->w.win);
    MPI_Barrier(t->w.comm);
    MPI_Win_sync(t->w.win);
    check_part(t);
    MPI_Win_unlock_all(t->w.win);
}

static const struct {
    void (*run)(trial *t, bool assertions);
    bool passive;
} synchronisations[] = { { by_fence, false },
                         { by_post_and_start, false },
                         { by_exclusive_lock, true },
                         { by_shared_lock, true },
                         { by_flush_and_sync, true } };

/* The shapes turn with the rounds, so each operation meets each pair of them. */
static void try_operation(trial *t)
{
    for (size_t i = 0; i < 2 * COUNT_OF(synchronisations); i++) {
        if (t->by_request && !synchronisations[i / 2].passive)
            continue;
        t->round++;
        t->origin_shape = t->round % SHAPES;
        t->target_shape = t->round / SHAPES % SHAPES;
        memset(t->results, 0, sizeof t->results);
        for (int element = 0; element < ELEMENTS; element++)
            t->operands[place_of(t->origin_shape, element)] = operand(t, t->w.rank, element);
        synchronisations[i / 2].run(t, i % 2);
        check_results(t);
        MPI_Barrier(t->w.comm);
    }
}

static void try_all(MPI_Comm comm)
{
    trial t = { .w = new_window(comm, (FIRST_SLOT + MAX_RANKS * SLOT) * sizeof(int), sizeof(int)) };
    CHECK(t.w.ranks <= MAX_RANKS);
    MPI_Comm_group(comm, &t.all);
    for (shape of = 0; of < SHAPES; of++) {
        int places[ELEMENTS];
        for (int element = 0; element < ELEMENTS; element++)
            places[element] = place_of(of, element);
        MPI_Type_create_indexed_block(ELEMENTS, 1, places, MPI_INT, &t.types[of]);
        committed(&t.types[of]);
    }
    for (t.operation = PUT; t.operation <= COMPARE_AND_SWAP; t.operation++)
        for (int form = 0; form < (t.operation <= GET_ACCUMULATE ? 2 : 1); form++) {
            t.by_request = form;
            try_operation(&t);
        }
    for (shape of = 0; of < SHAPES; of++)
        MPI_Type_free(&t.types[of]);
    MPI_Group_free(&t.all);
    MPI_Win_free(&t.w.win);
}

void every_operation(void)
{
    try_all(MPI_COMM_WORLD);
}

/* Two windows: on the even and on the odd ranks, each in falling order. */
void every_operation_on_halves(void)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half);
    try_all(half);
    MPI_Comm_free(&half);
}
