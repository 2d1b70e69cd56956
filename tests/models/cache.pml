/* Caches that are not coherent, under the calls of coherence/view.h. A model first defines HOSTS,
 * LINES (at most 8), PROCESSES (2 or 3) and HOST_OF(process). A line's whole content is one byte.
 * The calls act for the process `me`, and take sets of lines.
 *
 * At any moment hardware may write a dirty line back or refill a clean one. Either also satisfies a
 * write-back or an invalidation that no fence has completed, so these finish in any order, and a
 * line may be stale again by the time of the fence. */

#define me (_pid - HOSTS * LINES) /* the model's processes follow those of the hardware */
#define BIT(n) (1 << (n))
#define JUNK 255
#define ALL_LINES (BIT(LINES) - 1)
#define CACHED(host, line) cached[(host) * LINES + (line)]
#define load(line) CACHED(HOST_OF(me), line)

byte device[LINES];
byte dirty[HOSTS];
#ifdef NOTHING_CACHED
byte cached[HOSTS * LINES] = JUNK, forgotten[HOSTS] = ALL_LINES;
#else
byte cached[HOSTS * LINES], forgotten[HOSTS];
#endif
byte writing[PROCESSES], dropping[PROCESSES]; /* asked for, and not fenced yet */
byte awake = BIT(PROCESSES) - 1;
hidden byte index_;

#define DIRTY_AT(host) dirty[(host) % HOSTS]

/* The assertion is the rule that a line has one writing host at a time. */
inline store(line, value)
{
    atomic {
#ifndef WRITERS_RACE
        assert(!((DIRTY_AT(HOST_OF(me) + 1) | DIRTY_AT(HOST_OF(me) + HOSTS - 1)) & BIT(line)));
#endif
        forgotten[HOST_OF(me)] = forgotten[HOST_OF(me)] & ~BIT(line);
        load(line) = value;
        dirty[HOST_OF(me)] = dirty[HOST_OF(me)] | BIT(line)
    }
}

inline write_back(lines)
{
    writing[me] = writing[me] | (lines) & dirty[HOST_OF(me)]
}

inline invalidate(lines)
{
    atomic {
        dropping[me] = dropping[me] | (lines);
        forgotten[HOST_OF(me)] = forgotten[HOST_OF(me)] & ~(lines)
    }
}

/* Not a call of the code. It says that the host will acquire these clean lines before it loads them
 * again, which spares Spin their stale values. Until then they hold what no host ever stores. */
inline forget(lines)
{
    d_step {
        for (index_ : 0 .. LINES - 1) {
            load(index_) = ((lines) & BIT(index_) -> JUNK : load(index_))
        }
        forgotten[HOST_OF(me)] = forgotten[HOST_OF(me)] | (lines)
    }
}

/* A fence waits for the hardware. An invalidation writes a dirty line back, and a store fence waits
 * for that much of it. */
#define store_fence() (writing[me] | dropping[me] & dirty[HOST_OF(me)]) == 0
#define full_fence() (writing[me] | dropping[me]) == 0
#define acquire(lines) invalidate(lines); full_fence()
#define publish(lines) write_back(lines); store_fence()
#define post_flag(line, value) atomic { store(line, value); write_back(BIT(line)) }

#define finish() awake = awake & ~BIT(me)
#define wake() awake = awake | BIT(me)

/* What a loop does after a look that failed: it looks again, at once or when the device shows that
 * it is worth it. Hardware has no whims while all sleep, so a write-back that was never asked for
 * leaves the waiter asleep, which Spin reports as an invalid end state. */
inline pause_until(worth_it)
{
    atomic {
        if
        :: skip
        :: !(worth_it) -> finish(); worth_it; wake()
        fi
    }
}

/* One for each line of each cache. */
active [HOSTS * LINES] proctype hardware()
{
#define MY_HOST (_pid / LINES)
#define MY_LINE (_pid % LINES)
#define FOR(process) (HOST_OF(process) == MY_HOST -> BIT(MY_LINE) : 0)
#define ASKED(list) (list[0] & FOR(0) || list[1] & FOR(1) || list[PROCESSES - 1] & FOR(PROCESSES - 1))
#define DONE(list) for (index_ : 0 .. PROCESSES - 1) { list[index_] = list[index_] & ~FOR(index_) }
end:
    do
    :: d_step {
           dirty[MY_HOST] & BIT(MY_LINE) && (awake != 0 || ASKED(writing)) ->
           DONE(writing);
           device[MY_LINE] = CACHED(MY_HOST, MY_LINE);
           dirty[MY_HOST] = dirty[MY_HOST] & ~BIT(MY_LINE)
       }
    :: d_step {
           !(dirty[MY_HOST] & BIT(MY_LINE)) && awake != 0 &&
           (!(forgotten[MY_HOST] & BIT(MY_LINE)) || ASKED(dropping)) ->
           DONE(dropping);
           CACHED(MY_HOST, MY_LINE) = device[MY_LINE]
       }
    od
}
