/* The splitter of dax_alloc/splitter.c, by which a host takes a seat. Each host tries ATTEMPTS
 * times, and opens the door again after each success. These are the only lines that two hosts may
 * write at once.
 *
 * Checked: at most one host is inside.
 *
 * Broken variants:
 *   NO_FENCE_AFTER_PUT  a host may read before its own write has arrived
 *   NO_LAST_LOOK        a host that closed the door does not check its claim
 */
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

byte inside;

inline put(line)
{
    post_flag(line, TOKEN);
#ifndef NO_FENCE_AFTER_PUT
    full_fence()
#endif
}

inline expect(line, value)
{
    acquire(BIT(line));
    atomic { going = load(line) == value; forget(BIT(line)) }
}

active [HOSTS] proctype host()
{
    byte attempt;
    bool going;
    for (attempt : 1 .. ATTEMPTS) {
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
        fi;
        if
        :: going ->
            atomic { inside++; assert(inside == 1) }
            inside--;
            put(CLAIM); /* dax_seat_vacate() signs, and then exits */
            put(DOOR);
            acquire(BIT(DOOR));
            post_flag(DOOR, 0);
            store_fence()
        :: else
        fi
    }
}
