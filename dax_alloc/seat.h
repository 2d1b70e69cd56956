/* Seats: how a host gets a line of the allocator's lock, and gives it back.
 *
 * A host is inside the seat's splitter for as long as it has the seat, and so is the only one to
 * write the seat's lines. */
#ifndef CXLMPI_DAX_SEAT_H
#define CXLMPI_DAX_SEAT_H

#include "dax_alloc/snapshot.h"

dax_seat dax_seat_describe(const dax_host *host, uint64_t node, bool strict);

/* Takes a seat for a host that has none in the snapshot. DAX_NONE if all are taken. */
int dax_seat_take(const dax_tables *tables, const dax_snapshot *snapshot, const dax_seat *self);

/* Frees a seat that has no lease: one's own, or, under the allocator's lock, a dead host's. */
void dax_seat_vacate(const dax_tables *tables, int seat, const dax_seat *self);

/* Records that the seat's host is alive now. */
void dax_seat_touch(const dax_tables *tables, int seat);

/* Reads one seat afresh. False if it is damaged, or was just changing. */
bool dax_seat_read(const dax_tables *tables, int seat, dax_seat *record);

/* Tells all hosts that a taken seat's host is dead. It needs no lock, so hosts that died waiting
 * for each other can be buried one at a time. A late note names the old key, and so harms no
 * successor. */
void dax_seat_bury(const dax_tables *tables, int seat, const dax_seat *record);

/* As of the last snapshot or dax_seat_read(). */
bool dax_seat_is_buried(const dax_tables *tables, int seat, const dax_seat *record);

/* Whether a taken seat is from before this host's last reboot. */
bool dax_seat_is_past(const dax_seat *record, const dax_host *host);

#endif
