/* Each call of view.h in software mode with its instructions fixed, so that the disassembly of each
 * function here shows exactly what the call executes. */
#include "coherence/view.h"

#define CALL(name, writer, dropper, call)                                                          \
    __attribute__((flatten)) void name(uint64_t *at)                                               \
    {                                                                                              \
        const coh_view *view =                                                                     \
            &(coh_view){ .mode = COH_SOFTWARE,                                                     \
                         .kernels = { .write_back = (writer), .invalidate = (dropper) } };         \
        (void) at;                                                                                 \
        call;                                                                                      \
    }

CALL(publish_clwb, COH_CLWB, COH_CLFLUSHOPT, coh_publish(view, at, 8))
CALL(publish_clflushopt, COH_CLFLUSHOPT, COH_CLFLUSHOPT, coh_publish(view, at, 8))
CALL(publish_clflush, COH_CLFLUSH, COH_CLFLUSH, coh_publish(view, at, 8))
CALL(acquire_clflushopt, COH_CLWB, COH_CLFLUSHOPT, coh_acquire(view, at, 8))
CALL(acquire_clflush, COH_CLFLUSH, COH_CLFLUSH, coh_acquire(view, at, 8))
CALL(post_flag, COH_CLWB, COH_CLFLUSHOPT, coh_post_flag(view, at, 1))
CALL(full_fence, COH_CLWB, COH_CLFLUSHOPT, coh_full_fence(view))
