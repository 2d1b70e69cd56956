/* How the ranks of one host take an inbox's slots: queue/tail.h and queue/tail.c, over the store
 * buffers of x86. Each rank takes TURNS slots, and may try to reserve the tail after any of them.
 *
 * Checked: the slots taken are consecutive, so none is taken twice or skipped; nobody waits for
 * ever.
 *
 * Broken variants:
 *   NO_MEMBARRIER  the owner's plain stores may stay in its buffer while the tail is taken back
 *   NO_WAIT        the tail is taken back without waiting for the owner to finish its turn
 */
#ifndef RANKS
#define RANKS 2
#endif
#ifndef TURNS
#define TURNS 4
#endif

#define WORD 0
#define OWNER 1
#define TAKING(rank) (2 + (rank))
#define NOBODY 0
#define CHANGING_HANDS 255
#define BUFFER 4

byte memory[2 + RANKS];
byte buffered[RANKS], places[RANKS * BUFFER], values[RANKS * BUFFER];
byte slots_taken;
hidden byte entry_;

inline drain_one(cpu)
{
    memory[places[cpu * BUFFER]] = values[cpu * BUFFER];
    buffered[cpu]--;
    for (entry_ : 0 .. BUFFER - 2) {
        places[cpu * BUFFER + entry_] = places[cpu * BUFFER + entry_ + 1];
        values[cpu * BUFFER + entry_] = values[cpu * BUFFER + entry_ + 1]
    }
    places[cpu * BUFFER + BUFFER - 1] = 0;
    values[cpu * BUFFER + BUFFER - 1] = 0
}

active [RANKS] proctype drain()
{
end:
    do
    :: d_step { buffered[_pid] > 0 -> drain_one(_pid) }
    od
}

#define me (_pid - RANKS)
#define DRAINED (buffered[me] == 0)

inline store(where, what)
{
    atomic {
        buffered[me] < BUFFER ->
        places[me * BUFFER + buffered[me]] = where;
        values[me * BUFFER + buffered[me]] = what;
        buffered[me]++
    }
}

/* A rank sees its own buffered stores. */
inline load(result, where)
{
    atomic {
        result = memory[where];
        for (entry_ : 1 .. buffered[me]) {
            if
            :: places[me * BUFFER + entry_ - 1] == where -> result = values[me * BUFFER + entry_ - 1]
            :: else
            fi
        }
    }
}

inline compare_and_swap(where, old, new)
{
    atomic {
        DRAINED ->
        swapped = memory[where] == old;
        memory[where] = (swapped -> new : memory[where])
    }
}

inline took(slot)
{
    atomic {
        assert(slot == slots_taken);
        slots_taken++;
        my_end = slot + 1
    }
}

inline reserve()
{
    compare_and_swap(OWNER, NOBODY, CHANGING_HANDS);
    if
    :: swapped ->
        compare_and_swap(WORD, my_end * 2, my_end * 2 + 1);
        reserved = swapped;
        if
        :: reserved -> store(OWNER, me + 1)
        :: else -> store(OWNER, NOBODY)
        fi
    :: else
    fi
}

inline take_back()
{
    load(owner, OWNER);
    swapped = false;
    if
    :: owner != NOBODY && owner != CHANGING_HANDS -> compare_and_swap(OWNER, owner, CHANGING_HANDS)
    :: else
    fi;
    if
    :: swapped ->
#ifndef NO_MEMBARRIER
        buffered[owner - 1] == 0;
#endif
#ifndef NO_WAIT
        !memory[TAKING(owner - 1)];
#endif
        atomic { DRAINED -> memory[WORD] = memory[WORD] & 254 }
        store(OWNER, NOBODY)
    :: else -> /* tries again, now or once that can help */
        if
        :: skip
        :: skip; memory[WORD] % 2 == 0 || memory[OWNER] != NOBODY && memory[OWNER] != CHANGING_HANDS
        fi
    fi;
    owner = NOBODY
}

inline take_shared()
{
    do
    :: load(word, WORD);
        if
        :: word % 2 -> take_back()
        :: else ->
            atomic {
                compare_and_swap(WORD, word, word + 2);
                if
                :: swapped -> took(word / 2); word = 0; break
                :: else
                fi
            }
        fi
    od;
    if
    :: reserve()
    :: skip
    fi
}

active [RANKS] proctype rank()
{
    byte turn, my_end, word, owner;
    bool reserved, swapped;
    for (turn : 1 .. TURNS) {
        if
        :: reserved ->
            store(TAKING(me), 1);
            atomic { load(owner, OWNER); reserved = owner == me + 1; owner = NOBODY }
            if
            :: reserved -> took(my_end); store(WORD, my_end * 2 + 1); store(TAKING(me), 0)
            :: else -> store(TAKING(me), 0); take_shared()
            fi
        :: else -> take_shared()
        fi
    }
}
