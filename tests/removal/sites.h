/* scripts/remove-flushes puts this before every file of the core. It turns each call that writes
 * back, invalidates or fences into one that can be switched off in strict mode, part by part, so
 * that one build serves every removal. */
#ifndef CXLMPI_TEST_SITES_H
#define CXLMPI_TEST_SITES_H

#include "coherence/view.h"

/* A site is "FILE:LINE:PART". `state` starts as 0, and remembers the answer. */
bool site_is_kept(const char *site, int *state);

#ifndef DEFINES_THE_CALLS

#define SITE_TEXT(line) #line
#define SITE_NAME(line, part) __FILE__ ":" SITE_TEXT(line) ":" part

#define KEPT(view, part)                                                                           \
    ((view)->mode != COH_STRICT || ({                                                              \
         static int state;                                                                         \
         site_is_kept(SITE_NAME(__LINE__, part), &state);                                          \
     }))

/* With the part taken out, the arguments are still evaluated once. */
static inline void site_write_back(bool kept, const coh_view *view, const void *at, size_t size)
{
    coh_write_back(view, at, kept ? size : 0);
}

static inline void site_invalidate(bool kept, const coh_view *view, const void *at, size_t size)
{
    coh_invalidate(view, at, kept ? size : 0);
}

#define SITE_FENCE(call, view) (KEPT(view, "fence") ? (call) (view) : (void) 0)

#define coh_write_back(view, at, size) site_write_back(KEPT(view, "write-back"), view, at, size)
#define coh_invalidate(view, at, size) site_invalidate(KEPT(view, "invalidation"), view, at, size)
#define coh_store_fence(view) SITE_FENCE(coh_store_fence, view)
#define coh_load_fence(view) SITE_FENCE(coh_load_fence, view)
#define coh_full_fence(view) SITE_FENCE(coh_full_fence, view)
#define coh_publish(view, at, size) (coh_write_back(view, at, size), coh_store_fence(view))
#define coh_acquire(view, at, size) (coh_invalidate(view, at, size), coh_load_fence(view))

/* Without their write-back, these three are plain stores. */
#define coh_post_flag(view, flag, value)                                                           \
    (KEPT(view, "write-back") ? (coh_post_flag) (view, flag, value)                                \
                              : __atomic_store_n(flag, value, __ATOMIC_RELEASE))
#define coh_stream(view, to, from, size)                                                           \
    (KEPT(view, "write-back") ? (coh_stream) (view, to, from, size) : (void) memcpy(to, from, size))
#define coh_zero(view, to, size)                                                                   \
    (KEPT(view, "write-back") ? (coh_zero) (view, to, size) : (void) memset(to, 0, size))

#endif
#endif
