/* The cost of each synchronisation as a window grows. Rank 1 owns a part of 1 MiB, 32 MiB or 1 GiB,
 * and in each step rank 0 puts one word into it. The rows are CALL_SIZE. */
#include "bench/support/measure.h"

#include <stdio.h>

enum { ORIGIN, OWNER };

static const double ROUND_SECONDS = 0.002;

typedef struct {
    MPI_Win win;
    MPI_Group peer;
    const volatile long *own;
    long serial; /* advances alike on both ranks */
} scene;

static void put(scene *s)
{
    s->serial++;
    if (bench_rank() == ORIGIN)
        MPI_Put(&s->serial, 1, MPI_LONG, OWNER, 0, 1, MPI_LONG, s->win);
}

static void check(const scene *s)
{
    bench_expect(bench_rank() == ORIGIN || *s->own == s->serial, "the word that was put");
}

static void fence_with(scene *s, long steps, int assertion)
{
    while (steps--) {
        MPI_Win_fence(assertion | MPI_MODE_NOPRECEDE, s->win);
        put(s);
        MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOSUCCEED, s->win);
        check(s);
    }
}

static void fence(void *context, long steps)
{
    fence_with(context, steps, 0);
}

static void fence_nostore(void *context, long steps)
{
    fence_with(context, steps, MPI_MODE_NOSTORE);
}

static void post_nostore(void *context, long steps)
{
    for (scene *s = context; steps--; check(s)) {
        bool owns = bench_rank() == OWNER;
        if (owns)
            MPI_Win_post(s->peer, MPI_MODE_NOSTORE, s->win);
        else
            MPI_Win_start(s->peer, 0, s->win);
        put(s);
        (owns ? MPI_Win_wait : MPI_Win_complete)(s->win);
    }
}

/* The owner takes no part. */
static void lock(void *context, long steps)
{
    scene *s = context;
    s->serial += bench_rank() == OWNER ? steps : 0;
    while (bench_rank() == ORIGIN && steps--) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, OWNER, 0, s->win);
        put(s);
        MPI_Win_unlock(OWNER, s->win);
    }
}

static const struct {
    const char *name;
    void (*run)(void *context, long steps);
} calls[] = { { "fence", fence },
              { "fence_nostore", fence_nostore },
              { "post_nostore", post_nostore },
              { "lock", lock } };

static void measure(scene *s, MPI_Aint size, const char *label)
{
    char name[32];
    s->win = MPI_WIN_NULL;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        snprintf(name, sizeof name, "%s_%s", calls[i].name, label);
        if (!bench_wanted(name))
            continue;
        if (s->win == MPI_WIN_NULL)
            MPI_Win_allocate(bench_rank() == OWNER ? size : 0, sizeof(long), MPI_INFO_NULL,
                             MPI_COMM_WORLD, &s->own, &s->win);
        bench_print(name, bench_time(calls[i].run, s, ROUND_SECONDS), "us");
    }
    if (s->win != MPI_WIN_NULL)
        MPI_Win_free(&s->win);
}

int main(int argc, char **argv)
{
    scene s = { 0 };
    MPI_Group world;
    bench_start(argc, argv);
    bench_expect(bench_ranks() == 2, "a job of two ranks");
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_excl(world, 1, (int[]){ bench_rank() }, &s.peer);
    measure(&s, (MPI_Aint) 1 << 20, "1M");
    measure(&s, (MPI_Aint) 1 << 25, "32M");
    measure(&s, (MPI_Aint) 1 << 30, "1G");
    MPI_Group_free(&s.peer);
    MPI_Group_free(&world);
    return bench_finish();
}
