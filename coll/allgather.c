/* Each host's cell holds the data of its ranks side by side, and all read all cells. */
#include "coll/team.h"

/* The bytes of each rank in a round, and how far apart they lie in a cell. */
typedef struct {
    const coll_team *team;
    size_t size, stride;
} layout;

static bool is_short(const coll_team *team, const coll_call *call, size_t *staged)
{
    *staged = call->size;
    return call->size <= team->entry_size &&
           call->size * team->most_locals <= team->opening.shape.cell;
}

static coll_bytes merge(coll_team *team, coll_call *call)
{
    if (team->locals == 1)
        return (coll_bytes){ call->send, call->size };
    for (size_t local = 0; local < team->locals; local++)
        memcpy(team->scratch + local * call->size, coll_sent_by(team, call, local), call->size);
    return (coll_bytes){ team->scratch, team->locals * call->size };
}

static uint8_t *part_of(const coll_team *team, const coll_call *call, size_t host, size_t local)
{
    return call->receive + team->rank_at[team->first_place[host] + local] * call->size;
}

static void keep_own(const coll_team *team, const coll_call *call, size_t offset, size_t size)
{
    uint8_t *own = call->receive + team->rank * call->size;
    if (own != call->send)
        memcpy(own + offset, call->send + offset, size);
}

static size_t long_extent(const void *context, size_t host)
{
    const layout *cells = context;
    return (coll_locals_of(cells->team, host) - 1) * cells->stride + cells->size;
}

static size_t short_extent(const void *context, size_t host)
{
    return coll_in_cell(long_extent(context, host));
}

static void take(coll_team *team, coll_call *call)
{
    layout cells = { team, call->size, call->size };
    keep_own(team, call, 0, call->size);
    coll_lane_acquire(&team->opening, call->round, 0, team->hosts, short_extent, &cells);
    for (size_t host = 0; host < team->hosts; host++) {
        const uint8_t *data =
            coll_data_of(&team->opening, call->round, host, long_extent(&cells, host));
        for (size_t local = 0; local < coll_locals_of(team, host); local++) {
            if (host != team->host)
                memcpy(part_of(team, call, host, local), data + local * call->size, call->size);
            else if (local != team->local)
                memcpy(part_of(team, call, host, local), coll_sent_by(team, call, local),
                       call->size);
        }
    }
}

static size_t chunks(const coll_team *team, const coll_call *call)
{
    return coll_pieces(call->size, team->share);
}

static layout layout_of(const coll_team *team, const coll_call *call, size_t chunk)
{
    size_t size = coll_min(team->share, call->size - chunk * team->share);
    return (layout){ team, size, coh_round_up(size, COH_LINE) };
}

static bool give_chunk(coll_team *team, coll_call *call)
{
    size_t chunk = team->flow.given, offset = chunk * team->share;
    if (offset >= call->size || !coll_chunk_has_room(team, chunk))
        return false;
    layout cells = layout_of(team, call, chunk);
    uint64_t round = team->flow.first_chunk + chunk;
    coll_lane_put(&team->chunks, round, team->local * cells.stride, call->send + offset,
                  cells.size);
    coll_lane_give(&team->chunks, round);
    keep_own(team, call, offset, cells.size);
    team->flow.given++;
    return true;
}

static bool take_chunk(coll_team *team, coll_call *call)
{
    size_t chunk = team->flow.taken;
    if (!coll_chunk_heard(team, chunk))
        return false;
    layout cells = layout_of(team, call, chunk);
    uint64_t round = team->flow.first_chunk + chunk;
    coll_lane_acquire(&team->chunks, round, 0, team->hosts, long_extent, &cells);
    for (size_t host = 0; host < team->hosts; host++)
        for (size_t local = 0; local < coll_locals_of(team, host); local++)
            if (host != team->host || local != team->local)
                memcpy(part_of(team, call, host, local) + chunk * team->share,
                       coll_cell_of(&team->chunks, round, host) + local * cells.stride, cells.size);
    coll_chunk_taken(team, &team->chunks);
    return true;
}

const coll_method coll_allgather = { is_short, merge, take, chunks, { give_chunk, take_chunk } };
