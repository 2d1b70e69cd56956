/* The splitter of dax_alloc/splitter.c, by which seat.c takes a seat and gives it back. Each host
 * tries ATTEMPTS times. These are the only lines that two hosts may write at once. With CRASHES, a
 * process may be killed at any step, and the next one of its host finishes what it began.
 *
 * Checked: at most one host is inside, and only that one opens the door.
 *
 * Broken variants:
 *   NO_FENCE_AFTER_PUT  a host may read before its own write has arrived
 *   NO_LAST_LOOK        a host that closed the door does not check its claim
 *   STREAMED_EXIT       the door is opened by a stream, which may land twice
 *   DOOR_PROVES_ALL     after a crash, a host that finds its token on the door opens it
 */
#ifdef DOOR_PROVES_ALL
#define CRASHES
#endif
#ifndef HOSTS
#define HOSTS 2
#endif
#ifndef ATTEMPTS
#define ATTEMPTS 3
#endif
#define CLAIM 0
#define DOOR 1
#define LINES 2
#define PROCESSES HOSTS
#define HOST_OF(process) (process)
#define WRITERS_RACE
#include "cache.pml"

#define TOKEN (me + 1)

byte seated; /* the hosts whose seat record is sealed */
byte inside; /* those, and the ones that are about to seal it or to open the door */
byte doomed;

/* A piece of a streamed line may land before the whole line does. */
inline stream(line, value)
{
    if
    :: post_flag(line, value); store_fence()
    :: skip
    fi;
    post_flag(line, value)
}

inline put(line)
{
    stream(line, TOKEN);
#ifndef NO_FENCE_AFTER_PUT
    full_fence()
#endif
}

inline expect(line, value)
{
    acquire(BIT(line));
    atomic { going = load(line) == value; forget(BIT(line)) }
}

inline step_inside()
{
    atomic { assert(inside == 0); inside = BIT(me) }
}

inline enter()
{
    expect(DOOR, 0);
    if
    :: going -> put(CLAIM); expect(DOOR, 0)
    :: else
    fi;
    if
    :: going ->
        put(DOOR);
#ifndef NO_LAST_LOOK
        expect(CLAIM, TOKEN)
#endif
    :: else
    fi
}

inline exit()
{
    inside = 0;
#ifdef STREAMED_EXIT
    stream(DOOR, 0);
#else
    post_flag(DOOR, 0);
#endif
    store_fence()
}

/* dax_seat_vacate() */
inline vacate()
{
    put(CLAIM);
    put(DOOR);
    seated = 0;
    exit()
}

/* A snapshot, and then resume_seat() or exit_old_splitters(). */
inline recover()
{
    atomic {
        doomed = 0; going = false; writing[me] = 0; dropping[me] = 0;
        inside = inside & (seated | ~BIT(me))
    }
    acquire(ALL_LINES);
    if
    :: seated == BIT(me) -> vacate()
    :: else ->
        expect(DOOR, TOKEN);
#ifndef DOOR_PROVES_ALL
        if
        :: going -> expect(CLAIM, TOKEN)
        :: else
        fi;
#endif
        if
        :: going -> step_inside(); exit()
        :: else
        fi
    fi
}

active [HOSTS] proctype host()
{
    byte attempt;
    bool going;
    for (attempt : 1 .. ATTEMPTS) {
        {
            enter();
            if
            :: going -> step_inside(); seated = BIT(me); vacate()
            :: else
            fi
        }
#ifdef CRASHES
        unless { doomed == BIT(me) -> recover() }
#endif
    }
}

#ifdef CRASHES
active proctype fate()
{
    doomed = BIT(0)
}
#endif
