/* Coroutines whose switches the sanitizers can follow. One runs at a time, in one thread. */
#ifndef CXLMPI_TEST_FIBER_H
#define CXLMPI_TEST_FIBER_H

#include <ucontext.h>

typedef struct {
    ucontext_t context;
    void (*body)(void);
    void *stack;
    void *thread_sanitizer; /* its state for this fiber */
} fiber;

void fiber_create(fiber *f, void (*body)(void));
void fiber_destroy(fiber *f);

/* Runs the fiber until it pauses or its body returns. After the latter it cannot be resumed. */
void fiber_resume(fiber *f);

/* Within a fiber: goes back to the caller of fiber_resume(). */
void fiber_pause(void);

#endif
