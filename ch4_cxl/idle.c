#include "ch4_cxl/idle.h"

#include <sched.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <time.h>

enum {
    YIELDS_PER_REVIEW = 8,
    LONG_ABSENCE = 1000000, /* from the core, for each switch */
    /* Two long absences this close are no stray daemon. Sleeping hides whether they go on, so it
     * ends after the same time. */
    RECENTLY = 50000000
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t) now.tv_sec * 1000000000 + now.tv_nsec;
}

static void review(cxl_idler *idler)
{
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0)
        return;
    int64_t now = read_clock(CLOCK_MONOTONIC), off_core = now - read_clock(CLOCK_THREAD_CPUTIME_ID);
    long switches = usage.ru_nivcsw - idler->switches;
    bool taken = switches > 0 && off_core - idler->off_core > switches * LONG_ABSENCE;
    if (taken && now - idler->last_taken < RECENTLY)
        idler->core = CXL_CORE_TAKEN;
    else
        idler->core = switches >= YIELDS_PER_REVIEW / 4 ? CXL_CORE_SHARED : CXL_CORE_OWN;
    idler->last_taken = taken ? now : idler->last_taken;
    idler->switches = usage.ru_nivcsw;
    idler->off_core = off_core;
}

void cxl_give_way(cxl_idler *idler)
{
    int64_t start = read_clock(CLOCK_MONOTONIC);
    if (idler->core != CXL_CORE_TAKEN) {
        sched_yield();
        if (++idler->yields % YIELDS_PER_REVIEW == 0 ||
            read_clock(CLOCK_MONOTONIC) - start > LONG_ABSENCE)
            review(idler);
    } else if (start - idler->last_taken < RECENTLY) {
        nanosleep(&(struct timespec){ .tv_nsec = 1000 }, NULL);
    } else {
        review(idler);
        idler->core = CXL_CORE_OWN;
        idler->last_taken = start; /* one more absence brings the sleep back */
    }
}
