#!/usr/bin/env bats
# UCX and TCP: their start, their interface, and faults that MPICH has on them.

load lib/harness
load lib/cluster

setup_file() {
    start_cluster
}

teardown_file() {
    stop_cluster
}

# on_both_networks COMMAND...
on_both_networks() {
    for FALLBACK in ucx tcp; do
        echo "network: $FALLBACK"
        setting FALLBACK=$FALLBACK
        "$@"
    done
}

# Gives the first two hosts a pool, so that the job crosses the network by active messages.
mix_routes() {
    local pool
    pool=$(new_pool pool)
    pools "$pool" "$pool"
}

# fails_once PPN PATTERN: the job does not start, and one message says why.
fails_once() {
    run cluster_job "$1" routes one_mebibyte_each
    expect_job_failed
    expect_lines 1 '^cxlmpi: '
    expect_output "^cxlmpi: .*$2"
}

@test "wildcards, probes and cancels on hosts with several ranks and no pool" {
    on_both_networks cluster_job 2,2 matching wildcards_with_cancels probes wildcard_after_arrival \
        wildcard_matched_probe cancelled_receive_takes_nothing
}

@test "a wildcard receive that the network has matched cannot be cancelled or matched again" {
    on_both_networks cluster_job 2,1 routes wildcard_that_has_half_matched
}

@test "a window that starts inside a page" {
    on_both_networks cluster_job 1,2 routes window_starts_inside_a_page
}

@test "windows and collectives with no pool" {
    on_both_networks cluster_job 1,2,1 generic put_and_get take_tickets reduce_to_every_root all_to_all
}

# A rank that never yields needs a time slice for each, and would reach the time limit.
@test "2 ranks on 1 core finish 60,000 flushes with no pool" {
    use_cores 1
    on_both_networks cluster_job 1,1 routes many_flushes
}

@test "MPI_Finalize ends when one rank is late to close its connections" {
    on_both_networks cluster_job 1,1,1 late_finalize
    mix_routes
    on_both_networks cluster_job 1,1,1 late_finalize
}

@test "300,000 small sends to a late receiver, with no pool" {
    on_both_networks cluster_job 1,1 pressure flood_a_late_receiver
}

@test "300,000 small sends to a receiver that polls for something else, in a mixed job" {
    mix_routes
    on_both_networks cluster_job 1,1,1 routes flood_the_last_rank
}

@test "a job on one host needs no network" {
    setting INTERFACE=nothing0
    cluster_job 2 routes one_mebibyte_each one_mebibyte_there_and_back
}

@test "INTERFACE overrides the libraries' own variables" {
    setting INTERFACE="$([[ -n $HAS_NAMESPACES ]] && echo eth0 || echo lo)"
    echo 'export UCX_NET_DEVICES=alone0 FI_TCP_IFACE=alone0' | tee "$BATS_TEST_TMPDIR"/host{0,1}.sh
    on_both_networks cluster_job 1,1 routes one_mebibyte_each
}

@test "the start of the network leaves the program's environment as it was" {
    setting INTERFACE=lo FALLBACK=tcp POOL=off
    run job --hosts 2 -- env -u FI_TCP_IFACE -u FI_PROVIDER "$(program routes)" print_environment
    expect_success
    expect_output '^MPIR_CVAR_CH4_CXL_INTERFACE=lo'
    expect_lines 0 '^FI_(PROVIDER|TCP_IFACE)='

    setting FALLBACK=ucx
    run job --hosts 2 -- env UCX_NET_DEVICES=mine "$(program routes)" print_environment
    expect_success
    expect_output '^UCX_NET_DEVICES=mine$'
}

@test "an interface that one host lacks is named, with those that it has" {
    host_setting 1 INTERFACE=nothing0
    on_both_networks fails_once 1,2 "host1: .*INTERFACE: 'nothing0' is not an interface.* lo \(127.0.0.1\)"
}

@test "an interface that is down" {
    needs_namespaces
    "$ON_HOST" host0 ip link add down0 type veth peer name down1
    host_setting 0 INTERFACE=down0
    fails_once 1,1 "host0: .*'down0' is down"
}

@test "an interface to which peers have no route is named" {
    needs_namespaces
    setting TIMEOUT=3 INTERFACE=alone0
    on_both_networks fails_once 1,1 'on alone0 \(10.79.[01].1\) cannot reach host[01] on alone0.*INTERFACE'
}

@test "an interface on which one host of a mixed job gets no answer is named" {
    needs_namespaces
    mix_routes
    setting TIMEOUT=3
    host_setting 2 INTERFACE=cut0
    on_both_networks fails_once 1,1,1 'host2 on cut0 \(10.78.0.3\)'
}

@test "the interface that TCP picks by itself is named" {
    needs_namespaces
    setting TIMEOUT=3 FALLBACK=tcp
    "$ON_HOST" host3 ip address flush dev eth0
    echo 'unset FI_TCP_IFACE' >"$BATS_TEST_TMPDIR/host3.sh"
    fails_once 1,1,1,1 'host3 on (cut0|alone0) \(10\.7[89]\.'
}

@test "a library that cannot start gives one message" {
    echo 'export UCX_TLS=nothing FI_PROVIDER=nothing' >"$BATS_TEST_TMPDIR/host1.sh"
    on_both_networks fails_once 1,2 'host1: the network \((ucx|tcp)\) does not start on '
}
