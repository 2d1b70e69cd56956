/* The allocator's lock, under which alone leases, jobs and objects change.
 *
 * Each change is one sealed store, in an order that leaves the tables sound at every step. So all
 * that a killed holder leaves behind is the lock itself, lines in its host's cache, and perhaps a
 * job without leases. The next process of that host to come here clears all three. */
#ifndef CXLMPI_DAX_ALLOCATOR_H
#define CXLMPI_DAX_ALLOCATOR_H

#include "dax_alloc/pool_state.h"

/* Waits for the lock, and frees what dead seats held. Returns the tables, in which the caller has
 * the seat pool->seat, or NULL. */
dax_snapshot *dax_allocator_enter(dax_pool *pool, cause *why);

/* Releases the lock, and frees the snapshot. */
void dax_allocator_exit(dax_pool *pool, dax_snapshot *snapshot);

/* The seat that held the lock or was next to get it at the last snapshot, or DAX_NONE. */
int dax_allocator_holder(const dax_pool *pool, const dax_snapshot *snapshot);

/* Without waiting, takes back the request of a killed process of this seat. With `vacate` it also
 * frees the seat, if that has no lease. */
void dax_allocator_recover(dax_pool *pool, bool vacate);

/* Whether a seat is taken by a host known to be dead: rebooted since, condemned, or buried. */
bool dax_seat_is_dead(const dax_pool *pool, int seat, const dax_seat *record);

#endif
