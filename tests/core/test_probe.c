#include "coherence/probe_area.h"
#include "tests/core/support/hosts.h"

#include <pthread.h>
#include <sys/mman.h>

enum { HOSTS = 3, BUFFER = 16384, ROUNDS = 20 };

typedef struct host host;
struct host {
    test_view view;
    coh_probe probe;
    bool (*part)(host *self);
    bool passed;
    cause why;
    coh_probe_lines lines;
    coh_probe_speed speed;
};

static void *play(void *argument)
{
    host *self = argument;
    self->passed = self->part(self);
    return NULL;
}

/* The first `present` of the hosts each play `part`, in memory that holds rubbish. */
static void stage(host hosts[HOSTS], size_t present, coh_mode mode, uint64_t seed,
                  bool (*part)(host *))
{
    test_memory memory;
    pthread_t threads[HOSTS];
    test_memory_create(&memory, 2 * (size_t) BUFFER, seed);
    assert_true(coh_probe_size(HOSTS) <= BUFFER);
    for (unsigned i = 0; i < present; i++) {
        hosts[i] = (host){ .part = part };
        test_view_open(&hosts[i].view, &memory, mode, i);
        memset(hosts[i].view.device, (int) seed, memory.size);
        hosts[i].probe = (coh_probe){ .view = &hosts[i].view.view,
                                      .area = hosts[i].view.view.base,
                                      .hosts = HOSTS,
                                      .host = i,
                                      .nonce = UINT64_MAX - 3 - (seed << 32),
                                      .seconds = present < HOSTS ? 0.05 : 60 };
    }
    for (size_t i = 0; i < present; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, play, &hosts[i]), 0);
    for (size_t i = 0; i < present; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < present; i++)
        test_view_close(&hosts[i].view);
    test_memory_destroy(&memory);
}

static void expect_refusal(const host *hosts, size_t count, const char *words)
{
    for (size_t i = 0; i < count; i++) {
        assert_false(hosts[i].passed);
        assert_non_null(strstr(hosts[i].why.text, words));
        assert_string_equal(hosts[i].why.text, hosts[0].why.text);
    }
}

static bool claim_hardware(host *self)
{
    return coh_probe_hardware(&self->probe, &self->why);
}

static void accepts_coherent_memory(void **state)
{
    (void) state;
    host hosts[HOSTS];
    for (uint64_t seed = 0; seed < 10; seed++) {
        stage(hosts, HOSTS, COH_HARDWARE, seed, claim_hardware);
        for (size_t i = 0; i < HOSTS; i++)
            assert_true(hosts[i].passed);
    }
}

static void refuses_caches_that_are_not_coherent(void **state)
{
    (void) state;
    host hosts[HOSTS];
    for (uint64_t seed = 0; seed < 30; seed++) {
        stage(hosts, HOSTS, COH_STRICT, seed, claim_hardware);
        expect_refusal(hosts, HOSTS, "not coherent");
    }
}

/* Undoes an update, after every host has read the counter's first value and before its last. */
static bool claim_hardware_and_lose_an_update(host *self)
{
    coh_probe_updates updates;
    if (self->probe.host != 0)
        return claim_hardware(self);
    if (!coh_probe_visibility(&self->probe, NULL, 4, &self->lines, &self->why) ||
        !coh_probe_exchange(&self->probe, 0, &self->why))
        return true;
    __atomic_fetch_sub(&((probe_area *) self->probe.area)->counter, 1, __ATOMIC_SEQ_CST);
    return !coh_probe_atomics(&self->probe, 0, &updates, &self->why);
}

static void refuses_memory_that_loses_an_update(void **state)
{
    (void) state;
    host hosts[HOSTS];
    stage(hosts, HOSTS, COH_HARDWARE, 1, claim_hardware_and_lose_an_update);
    expect_refusal(hosts + 1, HOSTS - 1, "atomics do not hold between hosts: 1 of");
}

static void names_a_host_that_never_arrives(void **state)
{
    host hosts[HOSTS];
    stage(hosts, HOSTS - 1, test_mode(state), 1, claim_hardware);
    expect_refusal(hosts, HOSTS - 1, "host 2 of 3 did not answer");
}

static bool flush_and_measure(host *self)
{
    const coh_view *view = &self->view.view;
    return coh_probe_visibility(&self->probe, view, ROUNDS, &self->lines, &self->why) &&
           coh_probe_measure(&self->probe, view, view->base + BUFFER, BUFFER, &self->speed,
                             &self->why);
}

static void finds_that_flushes_carry_every_line(void **state)
{
    host hosts[HOSTS];
    stage(hosts, HOSTS, test_mode(state), 1, flush_and_measure);
    for (size_t i = 0; i < HOSTS; i++) {
        assert_true(hosts[i].passed);
        assert_int_equal(hosts[i].lines.read, HOSTS * (HOSTS - 1) * ROUNDS * PROBE_LINES);
        assert_int_equal(hosts[i].lines.stale, 0);
        assert_int_equal(hosts[i].speed.wrong_buffers, 0);
        assert_true(hosts[i].speed.latency_ns > 0);
        assert_true(hosts[i].speed.read_bytes_per_second > 0);
        assert_true(hosts[i].speed.write_bytes_per_second > 0);
    }
}

static void survives_a_flush_that_faults(void **state)
{
    test_memory memory;
    test_view one;
    test_memory_create(&memory, BUFFER, 1);
    test_view_open(&one, &memory, test_mode(state), 0);
    assert_int_equal(mprotect(one.view.base, COH_LINE, PROT_NONE), 0);
    assert_true(coh_probe_faults(&one.view, one.view.base));
    assert_false(coh_probe_faults(&one.view, one.view.base + BUFFER - COH_LINE));
    test_view_close(&one);
    test_memory_destroy(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_coherent_memory),
        cmocka_unit_test(refuses_caches_that_are_not_coherent),
        cmocka_unit_test(refuses_memory_that_loses_an_update),
        TEST_IN_ALL_MODES(names_a_host_that_never_arrives),
        TEST_IN_ALL_MODES(finds_that_flushes_carry_every_line),
        TEST_IN_ALL_MODES(survives_a_flush_that_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
