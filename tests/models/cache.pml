/* Caches that are not coherent, under the calls of coherence/view.h. A model first defines HOSTS,
 * LINES (at most 8), PROCESSES and HOST_OF(process). A line's whole content is one byte. The calls
 * act for the process `me`, and take sets of lines.
 *
 * At any moment hardware may write a dirty line back or refill a clean one. Either also satisfies a
 * write-back or an invalidation that no fence has completed, so these finish in any order, and a
 * line may be stale again by the time of the fence. */

#define me (_pid - HOSTS * LINES) /* the model's processes follow those of the hardware */
#define BIT(n) (1 << (n))
#define ALL_LINES (BIT(LINES) - 1)
#define CACHED(host, line) cached[(host) * LINES + (line)]
#define load(line) CACHED(HOST_OF(me), line)

byte device[LINES];
byte cached[HOSTS * LINES];
byte dirty[HOSTS];
byte forgotten[HOSTS];
byte writing[PROCESSES], dropping[PROCESSES]; /* asked for, and not fenced yet */
byte awake = BIT(PROCESSES) - 1;
hidden byte line_, process_;

inline write_line(host, line)
{
    if
    :: dirty[host] & BIT(line) -> device[line] = CACHED(host, line)
    :: else
    fi;
    dirty[host] = dirty[host] & ~BIT(line);
    for (process_ : 0 .. PROCESSES - 1) {
        writing[process_] = writing[process_] & ~(HOST_OF(process_) == host -> BIT(line) : 0)
    }
}

inline refill_line(host, line)
{
    write_line(host, line);
    CACHED(host, line) = device[line];
    for (process_ : 0 .. PROCESSES - 1) {
        dropping[process_] = dropping[process_] & ~(HOST_OF(process_) == host -> BIT(line) : 0)
    }
}

/* The assertion is the rule that a line has one writing host at a time. */
inline store(line, value)
{
    atomic {
        for (process_ : 0 .. HOSTS - 1) {
            assert(process_ == HOST_OF(me) || !(dirty[process_] & BIT(line)))
        }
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
        for (line_ : 0 .. LINES - 1) {
            load(line_) = ((lines) & BIT(line_) -> 255 : load(line_))
        }
        forgotten[HOST_OF(me)] = forgotten[HOST_OF(me)] | (lines)
    }
}

inline fence(is_full)
{
    d_step {
        for (line_ : 0 .. LINES - 1) {
            if
            :: is_full && dropping[me] & BIT(line_) -> refill_line(HOST_OF(me), line_)
            :: else ->
                if
                :: (writing[me] | dropping[me]) & BIT(line_) -> write_line(HOST_OF(me), line_)
                :: else
                fi
            fi
        }
        skip
    }
}

#define store_fence() fence(false)
#define full_fence() fence(true)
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

#define WRITING(host, line) \
    ((HOST_OF(0) == host && writing[0] & BIT(line)) || \
     (HOST_OF(1) == host && writing[1] & BIT(line)) || \
     (HOST_OF(PROCESSES - 1) == host && writing[PROCESSES - 1] & BIT(line)))
#if PROCESSES > 3
#error "WRITING covers three processes"
#endif

/* One for each line of each cache. */
active [HOSTS * LINES] proctype hardware()
{
#define MY_HOST (_pid / LINES)
#define MY_LINE (_pid % LINES)
end:
    do
    :: d_step {
           dirty[MY_HOST] & BIT(MY_LINE) && (awake > 0 || WRITING(MY_HOST, MY_LINE)) ->
           write_line(MY_HOST, MY_LINE);
           skip
       }
    :: d_step {
           !((dirty[MY_HOST] | forgotten[MY_HOST]) & BIT(MY_LINE)) && awake > 0 ->
           refill_line(MY_HOST, MY_LINE);
           skip
       }
    od
}
