/* Updates of arrays in which each element changes in one step.
 *
 * They are atomic among the processes of one host, and between hosts on a coherent pool. On any
 * other pool, writers need a lock, and a reader without it still sees only whole elements. */
#ifndef CXLMPI_ATOMIC_H
#define CXLMPI_ATOMIC_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t element; /* bytes */
    /* Combines `size` bytes of operands into as many of values. It works on a copy, and may be
     * called again for the same elements. NULL leaves the values as they are. */
    void (*combine)(const void *context, void *values, const void *operands, size_t size);
    const void *context;
    bool adds_integers; /* so that one instruction can stand in for `combine` */
} coh_op;

/* Whether an array at this place has each element within one aligned word. */
bool coh_atomic_fits(const void *at, size_t element);

/* Applies `op` to an array that fits, with atomic instructions, and gives its former content unless
 * `previous` is NULL. It only loads elements that stay the same. The words at both ends of the
 * array must be accessible as a whole. */
void coh_atomic_update(void *at, size_t size, const coh_op *op, const void *operands,
                       void *previous);

/* Copies with plain stores, none of which splits an element of an array that fits. */
void coh_atomic_store(void *to, const void *from, size_t size);

#endif
