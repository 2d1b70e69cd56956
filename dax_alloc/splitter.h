/* Lamport's splitter: of the hosts that try to enter, at most one succeeds, and one that is alone
 * does. It needs no atomic instruction and no list of hosts, so it serves where hosts have no lock
 * line yet. A loser that is late may leave it closed with nobody inside. */
#ifndef CXLMPI_DAX_SPLITTER_H
#define CXLMPI_DAX_SPLITTER_H

#include "coherence/view.h"

/* Any host may write these lines, so each holds a single word. */
typedef struct {
    uint64_t claim, unused_claim[7];
    uint64_t door, unused_door[7];
} dax_splitter;

/* A token is a tag, which tells it from other data, and 48 bits that no other party uses. */
uint64_t dax_token(uint64_t unique);
bool dax_is_token(uint64_t word);

bool dax_splitter_enter(const coh_view *view, dax_splitter *splitter, uint64_t token);

/* The token that closed the door, or 0 if it is open. */
uint64_t dax_splitter_door(const coh_view *view, dax_splitter *splitter);

/* True proves that this token is inside, so a process can finish what a killed one began. */
bool dax_splitter_shows(const coh_view *view, dax_splitter *splitter, uint64_t token);

/* Makes it show this token. Only for one who is inside, or who inherits that place. */
void dax_splitter_sign(const coh_view *view, dax_splitter *splitter, uint64_t token);

/* While the door is closed the claim decides nothing, so anyone may leave a token there as a note.
 * Reading it needs the splitter to be acquired. */
void dax_splitter_note(const coh_view *view, dax_splitter *splitter, uint64_t token);
bool dax_splitter_has_note(const dax_splitter *splitter, uint64_t token);

/* Opens the door again, after this host has closed it or seen it closed. */
void dax_splitter_exit(const coh_view *view, dax_splitter *splitter);

#endif
