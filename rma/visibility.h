/* When writes reach the device, and when a part's owner sees them.
 *
 * An owner invalidates only what other hosts have written. For that a part is cut into blocks, and
 * each host has a mark for each block, which it changes after its data has reached the device. A
 * part of a single block has no marks, and is invalidated whole. The owner's own stores leave no
 * trace, so to publish them takes a pass over the part. */
#ifndef CXLMPI_RMA_VISIBILITY_H
#define CXLMPI_RMA_VISIBILITY_H

#include "rma/state.h"

/* Records a range of a part that this rank has just streamed or started to write back. */
void rma_note_write(rma_window *window, size_t rank, const uint8_t *at, size_t size);

/* Waits for the noted writes and marks them. The caller's next store fence finishes them. */
void rma_mark_writes(rma_window *window);

/* Finishes all operations of this rank. */
void rma_finish_writes(rma_window *window);

/* Brings the owner's stores to the device. `none_new` is the program's promise that it has made
 * none since its last synchronisation. */
void rma_publish_stores(rma_window *window, bool none_new);

/* Lets the owner's loads see all finished operations. */
void rma_refresh(rma_window *window);

#endif
