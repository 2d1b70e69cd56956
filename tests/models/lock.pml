/* The software lock of coherence/lock.c. Each host takes it ATTEMPTS times. With CRASHES, a process
 * may be killed, or its host may lose power, at any step; the next process there releases the lock.
 *
 * Checked: one holder at a time; hosts are served in the order in which they asked; nobody waits
 * for ever.
 *
 * Broken variants:
 *   NO_FENCE_AFTER_FLAG   the host's own write-back and its invalidations share one fence
 *   NO_TIE_BREAK          equal tickets both win
 *   RELEASE_STAYS_CACHED  a release is not written back
 */
#ifndef HOSTS
#define HOSTS 2
#endif
#ifndef ATTEMPTS
#define ATTEMPTS 3
#endif
#define LINES HOSTS
#define PROCESSES HOSTS
#define HOST_OF(process) (process)
#include "cache.pml"

/* The number of the attempt is left out: nobody reads it. */
#define IDLE 0
#define CHOOSING 1
#define WAITING 2
#define PHASE(content) ((content) % 4)
#define TICKET(content) ((content) / 4)
#define CONTENT(ticket, phase) ((ticket) * 4 + (phase))
#define OTHERS (ALL_LINES & ~BIT(me))

byte holders;
byte queued;              /* the hosts whose request has returned, and that still wait */
byte asked_before[HOSTS]; /* those of them that were there when this host asked */
byte doomed;

inline advance(new_phase)
{
    post_flag(me, CONTENT(TICKET(load(me)), new_phase));
#ifndef NO_FENCE_AFTER_FLAG
    full_fence()
#endif
}

/* Loads each other host's phase and then runs `look`, which may load its ticket. The line may be
 * refilled between the two. */
#define NEXT_OTHER(host) ((host) == me -> (host) + 1 : (host))
#define FOR_OTHERS(look) \
    do \
    :: atomic { NEXT_OTHER(other) < HOSTS -> other = NEXT_OTHER(other); phase = PHASE(load(other)) } \
       atomic { look; forget(BIT(other)); other++; phase = IDLE } \
    :: atomic { NEXT_OTHER(other) == HOSTS -> other = 0; break } \
    od

inline note_ticket()
{
    ticket = (phase != IDLE && TICKET(load(other)) > ticket -> TICKET(load(other)) : ticket);
    won = won && phase == IDLE
}

inline request()
{
    atomic { asked_before[me] = queued; ticket = TICKET(load(me)); won = true }
    advance(CHOOSING);
    acquire(OTHERS);
    FOR_OTHERS(note_ticket());
    if
    :: !won ->
        atomic { store(me, CONTENT(ticket + 1, CHOOSING)); ticket = 0 }
        advance(WAITING);
        queued = queued | BIT(me)
    :: else
    fi
}

#ifdef NO_TIE_BREAK
#define WINS_TIES(host) false
#else
#define WINS_TIES(host) (host < me)
#endif
#define AHEAD(host, phase, content) (phase == CHOOSING || phase == WAITING && \
    (TICKET(content) < TICKET(load(me)) || TICKET(content) == TICKET(load(me)) && WINS_TIES(host)))
#define CLEAR_OF(host) (host == me || !AHEAD(host, PHASE(device[host]), device[host]))
#define MY_TURN (CLEAR_OF(0) && CLEAR_OF(1) && CLEAR_OF(HOSTS - 1))

inline granted()
{
    atomic { won = true; invalidate(OTHERS) }
    full_fence();
    FOR_OTHERS(won = won && !AHEAD(other, phase, load(other)))
}

inline leave_queue()
{
    queued = queued & ~BIT(me);
    for (other : 0 .. HOSTS - 1) {
        asked_before[other] = asked_before[other] & ~BIT(me)
    }
    other = 0; phase = IDLE; ticket = 0; won = false
}

inline release()
{
    store(me, CONTENT(TICKET(load(me)), IDLE));
#ifndef RELEASE_STAYS_CACHED
    publish(BIT(me))
#endif
}

inline recover()
{
    atomic {
        doomed = 0;
        wake();
        holders = holders & ~BIT(me);
        asked_before[me] = 0;
        leave_queue();
        writing[me] = 0;
        dropping[me] = 0;
        if
        :: skip /* killed: the host's cache lives on */
        :: dirty[me] = 0; load(me) = device[me] /* rebooted */
        fi;
        forget(OTHERS)
    }
    acquire(BIT(me));
    release()
}

active [HOSTS] proctype host()
{
    byte attempts, other, phase, ticket;
    bool won;
    forget(OTHERS);
    do
    :: attempts < ATTEMPTS ->
        attempts++;
        {
            request();
            do
            :: won -> break
            :: else ->
                granted();
                if
                :: !won -> pause_until(MY_TURN)
                :: else
                fi
            od;
            atomic {
                assert(holders == 0 && asked_before[me] == 0);
                holders = BIT(me);
                leave_queue()
            }
            holders = 0;
            release()
        }
#ifdef CRASHES
        unless { doomed == BIT(me) -> recover() }
#endif
    :: else -> break
    od;
    finish()
}

#ifdef CRASHES
active proctype fate()
{
    if
    :: doomed = BIT(0)
    :: doomed = BIT(HOSTS - 1)
    fi
}
#endif
