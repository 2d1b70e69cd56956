#include "dax_alloc/splitter.h"

enum { TAG = 0xc7a1, TAG_SHIFT = 48 };

uint64_t dax_token(uint64_t unique)
{
    return (uint64_t) TAG << TAG_SHIFT | (unique & ((UINT64_C(1) << TAG_SHIFT) - 1));
}

bool dax_is_token(uint64_t word)
{
    return word >> TAG_SHIFT == TAG;
}

static uint64_t get(const coh_view *view, const uint64_t *word)
{
    coh_acquire(view, word, sizeof *word);
    return coh_load_flag(word);
}

/* The full fence keeps the next load behind this store, as on every other host. */
static void put(const coh_view *view, uint64_t *word, uint64_t token)
{
    coh_stream(view, word, &token, sizeof token);
    coh_full_fence(view);
}

uint64_t dax_splitter_door(const coh_view *view, dax_splitter *splitter)
{
    uint64_t door = get(view, &splitter->door);
    return dax_is_token(door) ? door : 0;
}

/* The first look spares the claim of a host that is about to win. */
bool dax_splitter_enter(const coh_view *view, dax_splitter *splitter, uint64_t token)
{
    if (dax_splitter_door(view, splitter))
        return false;
    put(view, &splitter->claim, token);
    if (dax_splitter_door(view, splitter))
        return false;
    put(view, &splitter->door, token);
    return get(view, &splitter->claim) == token;
}

bool dax_splitter_shows(const coh_view *view, dax_splitter *splitter, uint64_t token)
{
    return get(view, &splitter->door) == token && get(view, &splitter->claim) == token;
}

void dax_splitter_sign(const coh_view *view, dax_splitter *splitter, uint64_t token)
{
    put(view, &splitter->claim, token);
    put(view, &splitter->door, token);
}

void dax_splitter_note(const coh_view *view, dax_splitter *splitter, uint64_t token)
{
    put(view, &splitter->claim, token);
}

bool dax_splitter_has_note(const dax_splitter *splitter, uint64_t token)
{
    return coh_load_flag(&splitter->claim) == token;
}

/* An ordinary store lands once. A streamed line may land in part and then whole, and would open the
 * door a second time behind the next winner. */
void dax_splitter_exit(const coh_view *view, dax_splitter *splitter)
{
    coh_post_flag(view, &splitter->door, 0);
    coh_store_fence(view);
}
