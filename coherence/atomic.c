#include "coherence/atomic.h"

#include <atomic_ops.h>
#include <stdint.h>
#include <string.h>

enum { WORD = sizeof(AO_t), BATCH = 64 };

bool coh_atomic_fits(const void *at, size_t element)
{
    return element <= WORD && (element & (element - 1)) == 0 &&
           ((uintptr_t) at & (element - 1)) == 0;
}

/* Unlike a compare-and-swap, this never has to try again. */
static void add(void *at, size_t size, const void *operand, void *previous)
{
    union {
        AO_t word;
        unsigned half;
    } value;
    memcpy(&value, operand, size);
    if (size == WORD)
        value.word = AO_fetch_and_add_full(at, value.word);
    else
        value.half = AO_int_fetch_and_add_full(at, value.half);
    if (previous)
        memcpy(previous, &value, size);
}

/* Returns how many bytes it has done: it stops at a word that somebody else has changed. */
static size_t update_batch(uint8_t *at, size_t size, const coh_op *op, const void *operands,
                           void *previous)
{
    size_t lead = (uintptr_t) at % WORD, end = lead + size, done = 0;
    AO_t *words = (AO_t *) (at - lead), before[BATCH], after[BATCH];
    end = end < sizeof before ? end : sizeof before;
    size_t count = (end + WORD - 1) / WORD;
    for (size_t i = 0; i < count; i++)
        before[i] = after[i] = AO_load_acquire(&words[i]);
    if (op->combine)
        op->combine(op->context, (uint8_t *) after + lead, operands, end - lead);
    while (done < count && (after[done] == before[done] ||
                            AO_compare_and_swap_full(&words[done], before[done], after[done])))
        done++;
    if (done == 0)
        return 0;
    size = (done == count ? end : done * WORD) - lead;
    if (previous)
        memcpy(previous, (uint8_t *) before + lead, size);
    return size;
}

void coh_atomic_update(void *at, size_t size, const coh_op *op, const void *operands,
                       void *previous)
{
    if (op->adds_integers && size == op->element && size >= sizeof(unsigned)) {
        add(at, size, operands, previous);
        return;
    }
    for (size_t done = 0; done < size;)
        done += update_batch((uint8_t *) at + done, size - done, op,
                             op->combine ? (const uint8_t *) operands + done : NULL,
                             previous ? (uint8_t *) previous + done : NULL);
}

/* Stores one value of `type` and returns its size, if the place is aligned and has room for it. */
#define STORE_IF_IT_FITS(type, store)                                                              \
    if (size >= sizeof(type) && (uintptr_t) to % sizeof(type) == 0) {                              \
        type value;                                                                                \
        memcpy(&value, from, sizeof value);                                                        \
        store(to, value);                                                                          \
        return sizeof value;                                                                       \
    }

static size_t store_widest(void *to, const uint8_t *from, size_t size)
{
    STORE_IF_IT_FITS(AO_t, AO_store)
    STORE_IF_IT_FITS(unsigned, AO_int_store)
    STORE_IF_IT_FITS(unsigned short, AO_short_store)
    AO_char_store(to, *from);
    return 1;
}

void coh_atomic_store(void *to, const void *from, size_t size)
{
    for (size_t done = 0; done < size;)
        done += store_widest((uint8_t *) to + done, (const uint8_t *) from + done, size - done);
}
