/* An inbox of queue/: two ranks of one host send through a ring of four slots to a rank of another
 * host, for more than one lap. The first rank stages two payloads in the same space, one after the
 * other; the second sends frames of two slots. The receiver starts with a slot of an earlier job in
 * its cache. The ranks take slots in one step here: tail.pml shows that they do.
 *
 * Checked: each message arrives once, in its sender's order and with its own bytes; nobody waits
 * for ever. Crashes do not apply, since a job ends with any of its ranks.
 *
 * Broken variants:
 *   NO_FENCE_AFTER_STREAM  a chunk's frame may overtake the chunk
 *   CHUNK_FROM_CACHE       the receiver does not invalidate a chunk
 *   FLAG_FIRST             a slot's flag is stored before its payload
 *   FIRST_SLOT_PROVES_ALL  the receiver does not check a frame's second slot
 *   OLD_JOB_CACHED         the receiver does not invalidate the ring when it opens it
 *   CREDIT_STAYS_CACHED    credit is not written back
 */
#define SLOTS 4
#define STAGING SLOTS
#define CREDIT (SLOTS + 1)
#define LINES (SLOTS + 2)
#define HOSTS 2
#define PROCESSES 3
#define HOST_OF(process) ((process) / 2)
#include "cache.pml"

#define MESSAGES 2 /* of each sender */
#define STAGER 0
#define SLOTS_OF(sender) ((sender) == STAGER -> 1 : 2)

/* A slot's flag holds the lap, which stands for the sequence, and the sender. */
#define SLOT(position) ((position) % SLOTS)
#define FLAG(position, sender) (((position) / SLOTS + 1) * 2 + (sender))
#define CONTENT(flag, payload) ((flag) * 8 + (payload))
#define FLAG_IN(content) ((content) / 8)
#define PAYLOAD_IN(content) ((content) % 8)
#define HOLDS(content, position) (FLAG_IN(content) / 2 == (position) / SLOTS + 1)
#define PAYLOAD(sender, message) (1 + (sender) * MESSAGES + (message))

byte tail;
bool opened;

/* slot_limit(): the ring's second half is for a rank that has nothing in it. */
#define FITS(credit) (tail + SLOTS_OF(me) <= (credit) + (my_end > (credit) -> SLOTS / 2 : SLOTS))

inline refresh_credit()
{
    acquire(BIT(CREDIT));
    consumed = load(CREDIT)
}

inline take_slots()
{
    do
    :: d_step { FITS(consumed) -> tail = tail + SLOTS_OF(me); my_end = tail }; break
    :: !FITS(consumed) ->
        refresh_credit();
        if
        :: !FITS(consumed) -> pause_until(FITS(device[CREDIT]))
        :: else
        fi
    od
}

inline post_slot(position)
{
#ifdef FLAG_FIRST
    store(SLOT(position), CONTENT(FLAG(position, me), PAYLOAD_IN(load(SLOT(position)))));
#else
    store(SLOT(position), CONTENT(FLAG_IN(load(SLOT(position))), PAYLOAD(me, message)));
#endif
    post_flag(SLOT(position), CONTENT(FLAG(position, me), PAYLOAD(me, message)))
}

inline stage_chunk()
{
    do /* reclaim_staging() */
    :: consumed >= my_end -> break
    :: else ->
        refresh_credit();
        if
        :: consumed < my_end -> pause_until(device[CREDIT] >= my_end)
        :: else
        fi
    od;
    post_flag(STAGING, PAYLOAD(me, message)); /* a stream is a store on its way to the device */
#ifndef NO_FENCE_AFTER_STREAM
    store_fence()
#endif
}

active [2] proctype sender()
{
    byte message, consumed, my_end;
    opened;
    for (message : 0 .. MESSAGES - 1) {
        if
        :: me == STAGER -> stage_chunk(); take_slots(); post_slot(my_end - 1)
        :: else -> take_slots(); post_slot(my_end - 1); post_slot(my_end - 2)
        fi
    }
    atomic { consumed = 0; my_end = 0; finish() }
}

/* A slot is read before it is invalidated, and invalidated only on a miss. */
inline await_slot(position)
{
    do
    :: HOLDS(load(SLOT(position)), position) -> break
    :: else ->
        pause_until(HOLDS(device[SLOT(position)], position));
        acquire(BIT(SLOT(position)))
    od
}

active proctype receiver()
{
    byte consumed, from, received[2];
    atomic { /* before any rank sends */
        forget(BIT(STAGING));
        load(0) = CONTENT(FLAG(0, STAGER), 7);
#ifndef OLD_JOB_CACHED
        acquire(BIT(SLOTS) - 1);
#endif
        opened = true
    }
    do
    :: received[0] + received[1] == 2 * MESSAGES -> break
    :: else ->
        await_slot(consumed);
        atomic {
            from = FLAG_IN(load(SLOT(consumed))) % 2;
            assert(PAYLOAD_IN(load(SLOT(consumed))) == PAYLOAD(from, received[from]))
        }
        if
        :: from == STAGER ->
#ifndef CHUNK_FROM_CACHE
            acquire(BIT(STAGING));
#endif
            atomic { assert(load(STAGING) == PAYLOAD(from, received[from])); forget(BIT(STAGING)) }
        :: else ->
#ifndef FIRST_SLOT_PROVES_ALL
            await_slot(consumed + 1);
#endif
            assert(PAYLOAD_IN(load(SLOT(consumed + 1))) == PAYLOAD(from, received[from]))
        fi;
        atomic {
            received[from]++;
            consumed = consumed + SLOTS_OF(from);
            from = 0;
            store(CREDIT, consumed); /* due after a quarter of the ring: here, each frame */
#ifndef CREDIT_STAYS_CACHED
            write_back(BIT(CREDIT))
#endif
        }
    od;
    finish()
}
