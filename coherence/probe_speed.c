/* The probe's measurements. Hosts take turns, each with the next one as its partner. */
#include "coherence/probe_area.h"

#include <stdlib.h>

enum { MOST_TRIPS = 2000, COPIES = 4 };

static const uint64_t PINGING_NS = 200000000;

static int by_size(const void *a, const void *b)
{
    return (*(const uint64_t *) a > *(const uint64_t *) b) -
           (*(const uint64_t *) a < *(const uint64_t *) b);
}

static void raise_flag(const coh_probe *probe, const coh_view *through, probe_signal *signal,
                       uint64_t count, bool last)
{
    signal->value[0] = last;
    coh_post_flag(through, &signal->flag, probe->nonce + count);
}

static bool ping(const coh_probe *probe, const coh_view *through, size_t partner,
                 uint64_t *latency_ns, cause *why)
{
    uint64_t times[MOST_TRIPS], trips = 0, start = coh_probe_now_ns(), now = start;
    for (bool last = false; !last; trips++) {
        uint64_t count = probe->step * MOST_TRIPS + trips, before = now;
        last = trips + 1 == MOST_TRIPS || now - start > PINGING_NS;
        raise_flag(probe, through, &probe_part(probe, probe->host)->ping, count, last);
        if (!probe_await(probe, through, &probe_part(probe, partner)->pong, count, partner, why))
            return false;
        now = coh_probe_now_ns();
        times[trips] = now - before;
    }
    qsort(times, trips, sizeof *times, by_size);
    *latency_ns = times[trips / 2] / 2;
    return true;
}

static bool pong(const coh_probe *probe, const coh_view *through, size_t partner, cause *why)
{
    const probe_signal *theirs = &probe_part(probe, partner)->ping;
    bool last = false;
    for (uint64_t count = probe->step * MOST_TRIPS; !last; count++) {
        if (!probe_await(probe, through, theirs, count, partner, why))
            return false;
        last = theirs->value[0];
        raise_flag(probe, through, &probe_part(probe, probe->host)->pong, count, last);
    }
    return true;
}

static void keep_best_rate(uint64_t *best, size_t size, uint64_t start)
{
    uint64_t rate = (uint64_t) ((double) size * 1e9 / (double) (coh_probe_now_ns() - start + 1));
    if (rate > *best)
        *best = rate;
}

typedef struct {
    const coh_view *view;
    uint8_t *shared;
    uint64_t *own;
    size_t size;
    coh_probe_speed *speed;
} transfer;

static bool copy_once(coh_probe *probe, const transfer *copy, size_t writer, cause *why)
{
    const size_t words = copy->size / sizeof *copy->own;
    const uint64_t step = probe->step;
    if (probe->host == writer) {
        for (size_t i = 0; i < words; i++)
            copy->own[i] = probe_pattern(probe, step, writer, i);
        uint64_t start = coh_probe_now_ns();
        coh_stream(copy->view, copy->shared, copy->own, copy->size);
        coh_store_fence(copy->view);
        keep_best_rate(&copy->speed->write_bytes_per_second, copy->size, start);
    }
    if (!coh_probe_exchange(probe, 0, why))
        return false;
    if (probe->host == (writer + 1) % probe->hosts) {
        uint64_t start = coh_probe_now_ns();
        coh_acquire(copy->view, copy->shared, copy->size);
        memcpy(copy->own, copy->shared, copy->size);
        keep_best_rate(&copy->speed->read_bytes_per_second, copy->size, start);
        bool right = true;
        for (size_t i = 0; i < words; i++)
            right &= copy->own[i] == probe_pattern(probe, step, writer, i);
        copy->speed->wrong_buffers += !right;
    }
    return coh_probe_exchange(probe, 0, why);
}

static bool take_turn(coh_probe *probe, const transfer *copy, size_t host, cause *why)
{
    const size_t partner = (host + 1) % probe->hosts;
    if (!coh_probe_exchange(probe, 0, why) ||
        (probe->host == host && !ping(probe, copy->view, partner, &copy->speed->latency_ns, why)) ||
        (probe->host == partner && !pong(probe, copy->view, host, why)))
        return false;
    for (unsigned i = 0; i < COPIES; i++)
        if (!copy_once(probe, copy, host, why))
            return false;
    return true;
}

bool coh_probe_measure(coh_probe *probe, const coh_view *through, uint8_t *buffer, size_t size,
                       coh_probe_speed *speed, cause *why)
{
    transfer copy = { .view = through, .own = malloc(size), .size = size, .speed = speed };
    if (!copy.own)
        return FAIL(why, "out of memory");
    copy.shared = buffer;
    *speed = (coh_probe_speed){ 0 };
    bool in_step = true;
    for (size_t host = 0; in_step && host < probe->hosts; host++)
        in_step = take_turn(probe, &copy, host, why);
    free(copy.own);
    return in_step;
}
