#include "queue/store_choice.h"

#include <stdbool.h>

/* The writer's time leaves out that a streamed chunk takes its reader longer. */
enum { STREAMING_HANDICAP_PERCENT = 250 };

store_kind store_choice_next(store_choice *choice)
{
    if (++choice->chunks % STORE_CHOICE_TRIAL != 0)
        return choice->chosen;
    return choice->chosen == STORE_PLAIN ? STORE_STREAMING : STORE_PLAIN;
}

static uint64_t within(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

void store_choice_learn(store_choice *choice, store_kind kind, size_t bytes, uint64_t ticks)
{
    uint64_t *cost = choice->cost, sample = (ticks << 20) / bytes + 1, before = cost[kind];
    /* One odd chunk must not overturn the choice. But trials are rare, so one of plain stores
     * counts in full: an interrupt or a page fault can only make it look worse. */
    if (before > 0 && (kind == choice->chosen || kind == STORE_STREAMING))
        sample = within(sample, before - before / 4, before + before / 8 + 1);
    cost[kind] = sample;
    bool streams = cost[STORE_STREAMING] > 0 &&
                   cost[STORE_PLAIN] * 100 > cost[STORE_STREAMING] * STREAMING_HANDICAP_PERCENT;
    choice->chosen = streams ? STORE_STREAMING : STORE_PLAIN;
}
