/* The changes that give space back. All are made under the allocator's lock, and each marks what it
 * frees in the snapshot, where a freed object stays listed with a value of 0. */
#ifndef CXLMPI_DAX_SWEEP_H
#define CXLMPI_DAX_SWEEP_H

#include "dax_alloc/snapshot.h"

void dax_set_lease(const dax_tables *tables, dax_snapshot *snapshot, int seat, int job, bool held);

/* Gives up one hold on an object. The last one frees it. */
void dax_drop_hold(const dax_tables *tables, dax_snapshot *snapshot, dax_object_copy *object);

/* Frees the jobs that have no lease, with their objects. True if there were any. */
bool dax_sweep(const dax_tables *tables, dax_snapshot *snapshot);

#endif
