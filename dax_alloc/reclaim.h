/* Telling dead jobs from live ones, and giving their space back.
 *
 * A process can judge only seats that share its kernel and its inode, whose locks it sees. A host
 * with an assigned identity, as an emulated one has, judges only those of its own identity. */
#ifndef CXLMPI_DAX_RECLAIM_H
#define CXLMPI_DAX_RECLAIM_H

#include "dax_alloc/pool_state.h"

typedef enum { DAX_RUNNING, DAX_UNKNOWN, DAX_DEAD } dax_liveness;

/* In the order of dax_liveness. */
extern const char *const dax_liveness_names[];

dax_liveness dax_lease_liveness(const dax_pool *pool, const dax_snapshot *snapshot, int seat,
                                int job);

/* Running on any host, dead on all, or else unknown. */
dax_liveness dax_job_liveness(const dax_pool *pool, const dax_snapshot *snapshot, int job);

/* Whether, at the last snapshot, a taken seat wanted the allocator's lock for a process that is
 * known to be dead. */
bool dax_lock_is_stale(const dax_pool *pool, int seat, const dax_seat *record);

/* Clears the stale locks and ends the dead leases of the seats that this process can judge, and
 * frees dead seats. It needs the allocator only if there is something to free. */
bool dax_reclaim(dax_pool *pool, cause *why);

/* Takes the operator's word that a host, given as NAME or NAME:SEAT, is off. It counts as dead from
 * now on, and nothing changes in the pool before dax_collect(). */
bool dax_condemn(dax_pool *pool, const char *host, cause *why);

/* Reclaims, a condemned host's seat included, and fails unless the allocator can be had. */
bool dax_collect(dax_pool *pool, cause *why);

#endif
