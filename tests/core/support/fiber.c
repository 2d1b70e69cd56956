#include "tests/core/support/fiber.h"

#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#define WITH_ASAN(statement) statement
#else
#define WITH_ASAN(statement)
#endif

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define WITH_TSAN(statement) statement
#else
#define WITH_TSAN(statement)
#endif

enum { STACK_BYTES = 512 << 10 };

static fiber caller, *current;
WITH_ASAN(static size_t caller_stack_bytes;)

static void arrive_in_fiber(void)
{
    WITH_ASAN(
        __sanitizer_finish_switch_fiber(NULL, (const void **) &caller.stack, &caller_stack_bytes));
}

static void start(void)
{
    arrive_in_fiber();
    current->body();
    fiber_pause();
    abort();
}

void fiber_create(fiber *f, void (*body)(void))
{
    *f = (fiber){ .body = body, .stack = malloc(STACK_BYTES) };
    getcontext(&f->context);
    f->context.uc_stack = (stack_t){ .ss_sp = f->stack, .ss_size = STACK_BYTES };
    makecontext(&f->context, start, 0);
    /* At each switch to a context that names its stack, ASan would drop the stack's red zones. */
    f->context.uc_stack = (stack_t){ 0 };
    WITH_TSAN(f->thread_sanitizer = __tsan_create_fiber(0));
}

void fiber_destroy(fiber *f)
{
    WITH_TSAN(__tsan_destroy_fiber(f->thread_sanitizer));
    free(f->stack);
}

void fiber_resume(fiber *f)
{
    current = f;
    WITH_ASAN(__sanitizer_start_switch_fiber(NULL, f->stack, STACK_BYTES));
    WITH_TSAN(caller.thread_sanitizer = __tsan_get_current_fiber());
    WITH_TSAN(__tsan_switch_to_fiber(f->thread_sanitizer, 0));
    swapcontext(&caller.context, &f->context);
    WITH_ASAN(__sanitizer_finish_switch_fiber(NULL, NULL, NULL));
}

void fiber_pause(void)
{
    WITH_ASAN(__sanitizer_start_switch_fiber(NULL, caller.stack, caller_stack_bytes));
    WITH_TSAN(__tsan_switch_to_fiber(caller.thread_sanitizer, 0));
    swapcontext(&current->context, &caller.context);
    arrive_in_fiber();
}
