/* A job's lease: job.c, lease.c, object.c, sweep.c, reclaim.c and allocator.c of dax_alloc/, in a
 * pool with room for one job and one object. A process of host 0 creates the first job, and one of
 * host 1 joins it and leaves a dirty line in the object. Once the first process is gone, another of
 * host 0 creates a second job in the same place. With NEIGHBOURS, host 1 stays out, and that other
 * process runs beside the first: it joins the first job or tries to create the second. One process
 * may be killed at any step, or host 1 may lose power; a later process of that host then collects
 * garbage.
 *
 * With RELEASES, hosts 0 and 1 each give up their hold on the first job's object before they leave.
 *
 * The allocator's lock is one step here, and stays with a host whose process dies: lock.pml and
 * splitter.pml stand for the rest. A record is its seal alone.
 *
 * Checked: no process loses its object while it lives; an object is freed only when no host holds a
 * dirty line of it; no two hosts hold one line dirty; the tables are sound at each step; in the end
 * all is free; nobody waits for ever.
 *
 * Broken variants:
 *   LINES_NOT_DROPPED    a host lets go without dropping its cached lines
 *   LEASE_BEFORE_LOCK    a process takes its kernel lock only after the lease
 *   NO_FLUSH_AFTER_KILL  a dead holder's lock is released with its stores still cached
 *   JOB_FREED_FIRST      the sweep frees a job before its objects
 *   NO_EVICTION          a rebooted host leaves its old leases
 *   RELEASE_KEEPS_LINES  a host gives up its hold without dropping its cached lines
 */
#ifdef RELEASE_KEEPS_LINES
#define RELEASES
#endif
#ifdef LEASE_BEFORE_LOCK
#define NEIGHBOURS /* only a neighbour can take the lease for dead */
#endif

#define LEASE(host) (host)
#define JOB 2
#define OBJECT 3
#define DATA 4
#define LINES 5
#define HOSTS 2
#define PROCESSES 3
#define HOST_OF(process) ((process) % 2)
#define NOTHING_CACHED
#include "cache.pml"

#define HOST HOST_OF(me)
#define WITHOUT_OBJECTS (BIT(OBJECT) - 1)
#define WITH_OBJECTS (BIT(DATA) - 1)
#define NOBODY 0
#define HOLDS 2
#define creates (me == 0 || job == 2)

/* The kernel lock of a job on a host: the job that each process holds it for. */
byte shared[PROCESSES], exclusive[PROCESSES];
#define NEIGHBOUR (2 - me) /* on host 1, the process itself */
#define UNLOCKED(kind, id) (kind[me] != id && kind[NEIGHBOUR] != id)

byte gate[HOSTS]; /* the process at the allocator, plus one */
byte holder;      /* the host that holds the allocator's lock, plus one */
byte readers;     /* the processes that have use for their host's copy of the tables */
bool announced, rebooted;
byte doomed;

/* After a reboot, the host has a new seat. */
#define LEASED (load(LEASE(HOST)) == 1 && !(rebooted && HOST == 1))

inline look(lines)
{
    atomic { readers = readers | BIT(me); invalidate(lines) }
    full_fence()
}

inline stop_looking()
{
    atomic {
        readers = readers & ~BIT(me);
        if
        :: !(readers & BIT(NEIGHBOUR)) -> forget(WITH_OBJECTS & ~dirty[HOST])
        :: else
        fi
    }
}

/* A look without the allocator's lock reads one table after the other. */
inline look_for_lease(lines)
{
    look(lines);
    seen = load(JOB);
    atomic { leased = LEASED; present = lines == WITH_OBJECTS && load(OBJECT) != 0; stop_looking() }
}

inline set(line, value)
{
    post_flag(line, value);
    store_fence()
}

inline sweep()
{
    if
    :: load(JOB) != 0 && load(LEASE(0)) == 0 && load(LEASE(1)) == 0 ->
        assert(!((dirty[0] | dirty[1]) & BIT(DATA)));
#ifdef JOB_FREED_FIRST
        set(JOB, 0);
#endif
        if
        :: load(OBJECT) != 0 -> set(OBJECT, 0)
        :: else
        fi;
        set(JOB, 0)
    :: else
    fi
}

/* With the gate in hand. */
inline resume_seat()
{
    if
    :: holder == HOST + 1 -> /* a dead process's */
#ifndef NO_FLUSH_AFTER_KILL
        acquire(WITH_OBJECTS);
#endif
        holder = NOBODY
    :: else
    fi
}

inline enter_allocator()
{
    atomic { gate[HOST] == NOBODY -> gate[HOST] = me + 1 }
    resume_seat();
    atomic { holder == NOBODY -> holder = HOST + 1 }
    look(WITH_OBJECTS);
    atomic {
        assert(!(dirty[1 - HOST] & WITH_OBJECTS));
        assert(load(JOB) != 0 || load(OBJECT) + load(LEASE(0)) + load(LEASE(1)) == 0)
    }
#ifndef NO_EVICTION
    if
    :: rebooted && HOST == 1 && load(LEASE(1)) -> set(LEASE(1), 0)
    :: else
    fi;
#endif
    sweep()
}

inline exit_allocator()
{
    atomic { holder = NOBODY; stop_looking() }
    gate[HOST] = NOBODY
}

/* dax_lease_end() for the job `ending`. */
inline end_lease()
{
    if
    :: atomic { UNLOCKED(shared, ending) && UNLOCKED(exclusive, ending) -> exclusive[me] = ending }
        look_for_lease(WITH_OBJECTS);
        if
        :: seen == ending && leased ->
#ifndef LINES_NOT_DROPPED
            if
            :: present -> invalidate(BIT(DATA)); atomic { full_fence(); forget(BIT(DATA)) }
            :: else
            fi;
#endif
            enter_allocator();
            if
            :: load(JOB) == ending && LEASED -> set(LEASE(HOST), 0)
            :: else
            fi;
            sweep();
            exit_allocator()
        :: else
        fi
    :: !UNLOCKED(shared, ending) || !UNLOCKED(exclusive, ending)
    fi;
    atomic { exclusive[me] = 0; ending = 0; seen = 0; leased = false; present = false }
}

inline reclaim()
{
    look_for_lease(WITHOUT_OBJECTS);
    if /* dax_allocator_recover() */
    :: atomic { gate[HOST] == NOBODY && holder == HOST + 1 -> gate[HOST] = me + 1 }
        resume_seat();
        gate[HOST] = NOBODY
    :: gate[HOST] != NOBODY || holder != HOST + 1
    fi;
    if
    :: atomic { leased && seen != 0 -> ending = seen }; end_lease()
    :: !leased || seen == 0
    fi
}

inline take_kernel_lock()
{
    atomic { UNLOCKED(exclusive, job) -> shared[me] = job }
}

/* dax_job_create() or dax_job_join(). Leaves `leased` true on success. */
inline start()
{
#ifndef LEASE_BEFORE_LOCK
    take_kernel_lock();
#endif
    reclaim();
    if
    :: creates -> leased = false
    :: else -> look_for_lease(WITHOUT_OBJECTS); leased = leased && seen == job
    fi;
    if
    :: !leased && (creates || seen == job) ->
        enter_allocator();
        if
        :: creates && load(JOB) == 0 -> set(JOB, job)
        :: else
        fi;
        if
        :: load(JOB) == job -> set(LEASE(HOST), 1); leased = true
        :: else
        fi;
        exit_allocator()
    :: else
    fi;
#ifdef LEASE_BEFORE_LOCK
    take_kernel_lock()
#endif
}

/* dax_object_release(), whose invalidation has no fence of its own. */
inline release_object()
{
#ifndef RELEASE_KEEPS_LINES
    invalidate(BIT(DATA));
#endif
    enter_allocator();
    assert(load(OBJECT) > 1 || !((dirty[0] | dirty[1]) & BIT(DATA)));
    set(OBJECT, load(OBJECT) - 1);
    exit_allocator()
}

inline use_object()
{
    if
    :: creates ->
        enter_allocator();
        assert(load(JOB) == job && LEASED);
        set(OBJECT, HOLDS);
        exit_allocator();
        atomic { announced = true; present = true; seen = 0 }
    :: else -> look_for_lease(WITH_OBJECTS); present = present && leased && seen == job
    fi;
    if
    :: atomic {
           present ->
           assert(device[JOB] == job && device[OBJECT] != 0 && device[LEASE(HOST)] == 1);
           if
           :: me != 0 -> store(DATA, job)
           :: else
           fi
       }
#ifdef RELEASES
        if
        :: job == 1 -> release_object()
        :: else
        fi
#endif
    :: !present
    fi
}

inline die()
{
    atomic {
        doomed = 0;
        announced = announced || me == 0;
        shared[me] = 0; exclusive[me] = 0; writing[me] = 0; dropping[me] = 0;
        gate[HOST] = (gate[HOST] == me + 1 -> NOBODY : gate[HOST]);
        ending = 0; seen = 0; leased = false; present = false;
        if
        :: skip
        :: HOST == 1 -> rebooted = true; dirty[HOST] = 0; forget(BIT(DATA))
        fi;
        stop_looking()
    }
}

active [PROCESSES] proctype process()
{
    byte job, seen, ending;
    bool leased, present;
    atomic {
        if
        :: me == 0 -> job = 1
#ifdef NEIGHBOURS
        :: me == 1 -> goto done
        :: me == 2 && announced -> job = 1
        :: me == 2 -> job = 2
#else
        :: me == 1 && announced -> job = 1
        :: me == 2 && !(awake & BIT(0)) -> job = 2
#endif
        fi
    }
    {
        start();
        if
        :: leased -> use_object(); atomic { shared[me] = 0; ending = job }; end_lease()
        :: else -> shared[me] = 0
        fi
    } unless {
        doomed == BIT(me) -> die(); reclaim(); enter_allocator(); exit_allocator()
    };
done:
    atomic {
        announced = announced || me == 0;
        job = 0; seen = 0; leased = false;
        finish();
        assert(awake != 0 || device[JOB] + device[OBJECT] + device[LEASE(0)] + device[LEASE(1)] == 0)
    }
}

active proctype fate()
{
    if
    :: doomed = BIT(0)
    :: doomed = BIT(1)
    :: doomed = BIT(2)
    fi
}
