/* Some hypervisors cannot apply a flush instruction to a device's memory. */
#include "coherence/probe.h"

#include <setjmp.h>
#include <signal.h>

enum { FAULTS = 3 };

static sigjmp_buf after_fault;

static void escape(int number)
{
    siglongjmp(after_fault, number);
}

/* The instructions are on trial, and carry no data, so they are the real ones in every mode. */
bool coh_probe_faults(const coh_view *view, const uint8_t *line)
{
    static const int signals[FAULTS] = { SIGILL, SIGBUS, SIGSEGV };
    struct sigaction before[FAULTS];
    for (size_t i = 0; i < FAULTS; i++)
        sigaction(signals[i], &(struct sigaction){ .sa_handler = escape }, &before[i]);
    volatile bool faulted = true;
    if (sigsetjmp(after_fault, 1) == 0) {
        cpu_flush(view->kernels.write_back, line, line + COH_LINE);
        cpu_flush(view->kernels.invalidate, line, line + COH_LINE);
        faulted = false;
    }
    for (size_t i = 0; i < FAULTS; i++)
        sigaction(signals[i], &before[i], NULL);
    return faulted;
}
