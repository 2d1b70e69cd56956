#include "tests/core/support/fiber.h"
#include "tests/core/support/hosts.h"

#include <stdlib.h>

enum { MAX_TURNS = 200000000 };

typedef struct {
    fiber fiber;
    bool ended;
} task;

static struct {
    task *tasks;
    size_t current;
    unsigned patience; /* the yields that the current task may still pass over */
    void (*body)(void *context, size_t index);
    void *context;
    bool running;
} run;

static void start_task(void)
{
    size_t index = run.current;
    run.body(run.context, index);
    run.tasks[index].ended = true;
}

void test_yield(void *unused)
{
    (void) unused;
    if (run.running && run.patience-- == 0) {
        run.running = false;
        fiber_pause();
    }
}

/* Turns are mostly a step or two long, and now and then long enough to leave the others behind. */
static void give_turn(unsigned short random[3])
{
    run.patience = nrand48(random) % (nrand48(random) % 8 ? 3 : 60);
    run.running = true;
    fiber_resume(&run.tasks[run.current].fiber);
    run.running = false;
}

void test_run_tasks(size_t count, void (*body)(void *context, size_t index), void *context,
                    uint64_t seed)
{
    unsigned short random[3] = { 0x330e, (unsigned short) seed, (unsigned short) (seed >> 16) };
    size_t left = count;
    run.tasks = calloc(count, sizeof *run.tasks);
    run.body = body;
    run.context = context;
    for (size_t i = 0; i < count; i++)
        fiber_create(&run.tasks[i].fiber, start_task);
    for (size_t turn = 0; left > 0 && turn < MAX_TURNS; turn++) {
        run.current = (size_t) nrand48(random) % count;
        if (run.tasks[run.current].ended)
            continue;
        give_turn(random);
        left -= run.tasks[run.current].ended;
    }
    for (size_t i = 0; i < count; i++)
        fiber_destroy(&run.tasks[i].fiber);
    free(run.tasks);
    assert_int_equal(left, 0);
}
