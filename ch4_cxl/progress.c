/* Polling the pools and the network, and giving the core away when there is nothing to do. */
#include "ch4_cxl/cxl.h"

#include <sched.h>
#include <sys/resource.h>
#include <time.h>

enum {
    /* A poll of the network may be a system call, which costs more than a hop through the pool.
     * So while the pool is busy, the network gets only some of the polls. */
    POOL_BUSY_POLLS = 32,
    NETWORK_SHARE = 64,

    /* Idle polls before each further one yields. */
    SPIN_ALONE = 200,
    SPIN_SHARED = 2,
    YIELDS_PER_REVIEW = 8,
    /* Waiting ranks give the core back sooner than this. A process that keeps it for longer is
     * computing, and yielding early would only feed it. */
    BRIEF_NANOSECONDS = 700000
};

static struct {
    unsigned polls, polls_since_pool;
    int completions;
    unsigned yields, long_yields;
    long switches;
    bool shared; /* the core is shared with ranks that wait too */
} pace;

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t) now.tv_sec * 1000000000 + now.tv_nsec;
}

static void yield(void)
{
    struct rusage usage;
    int64_t start = nanoseconds();
    sched_yield();
    pace.long_yields += nanoseconds() - start > BRIEF_NANOSECONDS;
    if (++pace.yields < YIELDS_PER_REVIEW || getrusage(RUSAGE_THREAD, &usage) != 0)
        return;
    pace.shared = usage.ru_nivcsw - pace.switches - pace.long_yields >= YIELDS_PER_REVIEW / 4;
    pace.switches = usage.ru_nivcsw;
    pace.yields = pace.long_yields = 0;
}

/* CH4's count of completed requests also shows the work of shared memory and of the network. */
static void idle_unless(bool worked)
{
    int completions = MPL_atomic_relaxed_load_int(&MPIDI_VCI(0).progress_count);
    if (worked || completions != pace.completions)
        cxl.idle_polls = 0;
    else if (cxl.idle_polls < (pace.shared ? SPIN_SHARED : SPIN_ALONE))
        cxl.idle_polls++;
    else
        yield();
    pace.completions = completions;
}

static bool poll_pools(void)
{
    cause why;
    cxl_review_unmatched();
    int frames = queue_poll(cxl.queue, &why);
    if (frames < 0)
        cxl_abort(&why);
    return frames > 0;
}

static bool network_is_due(bool pool_worked)
{
    if (pool_worked)
        pace.polls_since_pool = 0;
    else if (pace.polls_since_pool < POOL_BUSY_POLLS)
        pace.polls_since_pool++;
    return !cxl.queue || pace.polls_since_pool == POOL_BUSY_POLLS ||
           ++pace.polls % NETWORK_SHARE == 0;
}

int cxl_poll(int vci, int blocking)
{
    int error = MPI_SUCCESS;
    bool worked = cxl.queue && poll_pools();
    if (cxl.network.in_use && cxl.network.started && network_is_due(worked))
        error = cxl.network.table->progress(vci, blocking);
    idle_unless(worked);
    return error;
}

static void make_progress(void *unused)
{
    (void) unused;
    if (!MPIDI_global.is_initialized) {
        sched_yield();
        return;
    }
    if (MPID_Progress_test(NULL) != MPI_SUCCESS)
        cxl_abort(&(cause){ "communication failed during a wait for the pool" });
    MPID_THREAD_CS_YIELD(GLOBAL, MPIR_THREAD_GLOBAL_ALLFUNC_MUTEX);
}

const coh_progress cxl_progress = { make_progress, NULL };
