/* Which stores write a peer's chunks on a coherent pool, by the time that each kind has taken.
 *
 * Plain stores first fetch each line from the reader's cache, and the reader then finds the data in
 * ours. That is twice as fast as going through memory when the two share a cache, and a third as
 * fast when they do not. Only a measurement tells which it is, and it can change. */
#ifndef CXLMPI_QUEUE_STORE_CHOICE_H
#define CXLMPI_QUEUE_STORE_CHOICE_H

#include <stddef.h>
#include <stdint.h>

enum {
    STORE_CHOICE_MIN_BYTES = 8 << 10, /* the CPU's buffers hide the time of a smaller chunk */
    STORE_CHOICE_TRIAL = 128          /* one chunk in so many tries the kind that is not chosen */
};

typedef enum { STORE_PLAIN, STORE_STREAMING } store_kind;

/* Starts as zeros. */
typedef struct {
    uint64_t cost[2]; /* by kind, in ticks for each MiB; 0 until it has been tried */
    unsigned chunks;
    store_kind chosen;
} store_choice;

store_kind store_choice_next(store_choice *choice);
void store_choice_learn(store_choice *choice, store_kind kind, size_t bytes, uint64_t ticks);

#endif
