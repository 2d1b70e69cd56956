#!/usr/bin/env bats
# Which way each pair of hosts takes, on hosts that are network namespaces.

load lib/harness
load lib/cluster

MIB=$((1 << 20))

setup_file() {
    start_cluster
}

teardown_file() {
    stop_cluster
}

setup() {
    A=$(new_pool a) B=$(new_pool b)
}

# expect_mebibytes POOL NETWORK: the report has these, and at most a little more for barriers.
expect_mebibytes() {
    expect_report "[.bytes.pool, .bytes.network | . / $MIB | floor] == [$1, $2]"
}

# expect_warning PATTERN...: the job succeeded, with one warning, which matches.
expect_warning() {
    expect_success
    expect_lines 1 '^cxlmpi: '
    expect_output '^cxlmpi: warning' "$@"
}

# mixed_jobs FALLBACK PPN PROGRAM [ARG...]: a job that uses a pool and the network, in both modes.
mixed_jobs() {
    for mode in software strict; do
        setting "FALLBACK=$1" COHERENCE=$mode
        cluster_job "${@:2}"
        expect_report '.bytes.pool > 0 and .bytes.network > 0'
    done
}

# only_the_last_host_falls_back PATTERN: of three hosts, the last cannot use the pool, for that reason.
only_the_last_host_falls_back() {
    run cluster_job 1,1,1 routes one_mebibyte_each
    expect_warning "^  host2: .*$1"
    expect_lines 1 '^  host'
    expect_routes pool ucx ucx
    expect_mebibytes 2 4
}

@test "a machine with no CXL at all uses the network, and stays quiet" {
    ! compgen -G '/dev/dax*' || skip "this machine has DAX devices"
    pools auto auto auto
    for fallback in auto tcp; do
        setting FALLBACK=$fallback
        run cluster_job 2,1,1 routes one_mebibyte_each
        expect_success
        [[ -z $output ]]
        expect_routes "${fallback/auto/ucx}"{,,}
        expect_mebibytes 0 10
    done
}

@test "two pods, with a pool each" {
    pools "$A" "$A" "$B" "$B"
    for fallback in ucx tcp; do
        setting FALLBACK=$fallback
        run cluster_job 1,1,1,1 routes one_mebibyte_each
        expect_success
        [[ -z $output ]]
        expect_routes pool $fallback{,,,} pool
        expect_report "[.pools[] | [.hosts, (.bytes / $MIB | floor)]] == [[[0, 1], 2], [[2, 3], 2]]"
        expect_mebibytes 4 8
    done
}

@test "hosts A-B and B-C on different pools" {
    pools "$A" "$A,$B" "$B"
    mixed_jobs ucx 1,2,1 routes one_mebibyte_each
    expect_routes pool ucx pool
    expect_report '[.routes[].pools] == [[0], [], [1]]'
    expect_mebibytes 8 2
}

@test "two pools between the same hosts share a large message, whatever their order" {
    pools "$A,$B" "$B,$A"
    for mode in software strict; do
        setting COHERENCE=$mode STAGING_SIZE=256K
        cluster_job 1,1 routes many_mebibytes_each
        expect_mebibytes 32 0
        expect_report "[.routes[].pools] == [[0, 1]] and all(.pools[]; .bytes > 4 * $MIB)"
        expect_report '([.pools[].bytes] | add) == .bytes.pool'
    done
}

@test "messages and accumulates keep their order over two pools" {
    pools "$A,$B" "$A,$B"
    for mode in software strict; do
        setting COHERENCE=$mode STAGING_SIZE=64K
        cluster_job 2,1 routes accumulates_keep_their_order
        expect_report '.bytes.network == 0 and [.pools[].bytes > 100000] == [true, true]'
        cluster_job 1,2 matching wildcards_with_cancels
        expect_report '.bytes.network == 0 and [.pools[].bytes > 100000] == [true, true]'
    done
}

@test "a host that lacks the pool gets one warning, with its name and the reason" {
    ! compgen -G '/dev/dax*' || skip "this machine has DAX devices"
    pools "$A" "$A" auto
    only_the_last_host_falls_back 'no pool was found'
}

@test "a host whose pool is switched off gets no warning" {
    pools "$A" "$A" off
    run cluster_job 1,1,1 routes one_mebibyte_each
    expect_success
    [[ -z $output ]]
    expect_routes pool ucx ucx
}

@test "a host that may not open the pool" {
    mkdir "$BATS_TEST_TMPDIR/closed"
    ln "$A" "$BATS_TEST_TMPDIR/closed/a"
    pools "$A" "$A" "$BATS_TEST_TMPDIR/closed/a"
    if ((EUID == 0)) || [[ -n $HAS_NAMESPACES ]]; then
        echo 'set -- setpriv --bounding-set -dac_override,-dac_read_search "$@"' >>"$BATS_TEST_TMPDIR/host2.sh"
    fi
    chmod 0 "$BATS_TEST_TMPDIR/closed"
    only_the_last_host_falls_back 'closed/a.*(Permission denied|may not)' || failed=yes
    chmod 700 "$BATS_TEST_TMPDIR/closed"
    [[ -z ${failed:-} ]]
}

@test "a host whose pool is its own private memory" {
    pools "$A" "$A" "$B"
    only_the_last_host_falls_back 'no other host of the job shares its pool'
}

@test "a host whose pool is a byte copy" {
    cp "$A" "$B"
    pools "$A" "$A" "$B"
    only_the_last_host_falls_back 'same UUID'
}

@test "two pods whose pools are copies of each other use one each" {
    cp "$A" "$B"
    pools "$A" "$B" "$A" "$B"
    cluster_job 1,1,1,1 routes one_mebibyte_each
    expect_routes ucx pool ucx ucx pool ucx
    expect_mebibytes 4 8
}

@test "a pool that is private on every host" {
    pools "$A" "$B"
    run cluster_job 1,1 routes one_mebibyte_each
    expect_warning 'host0: no other host' 'host1: no other host'
    expect_mebibytes 0 2
}

@test "a pool that another job has filled sends only its own pod to the network" {
    setting STAGING_SIZE=10M
    MPIR_CVAR_CH4_CXL_REPORT=0 MPIR_CVAR_CH4_CXL_HOST_ID=other \
        job --hosts 2 --pool "$B" -- routes hold >"$BATS_TEST_TMPDIR/holder" 3>&- &
    until [[ -s $BATS_TEST_TMPDIR/holder ]]; do
        kill -0 $! && sleep 0.1
    done
    pools "$A" "$A" "$B" "$B"
    run cluster_job 1,1,1,1 routes one_mebibyte_each
    touch "$BATS_TEST_TMPDIR/notice-0"
    wait $!
    expect_warning "^  host2: .*/b.*too full"
    expect_routes pool ucx ucx ucx ucx ucx
    expect_mebibytes 2 10
}

@test "FALLBACK=none fails every rank, with one message" {
    pools "$A" "$A" "$BATS_TEST_TMPDIR/missing"
    setting FALLBACK=none
    for host in 0 1 2; do
        # shellcheck disable=SC2016
        echo 'set -- sh -c '\''"$@"; echo "status $?"'\'' sh "$@"' >>"$BATS_TEST_TMPDIR/host$host.sh"
    done
    TIME_LIMIT=30 run cluster_job 2,1,2 routes print_place
    expect_lines 5 '^status 1$'
    expect_lines 1 '^cxlmpi: '
    expect_lines 0 '^rank'
    expect_output 'host0 and host2 share no pool.*FALLBACK=none' '^  host2: .*missing'
}

@test "hosts with one identity are refused" {
    pools "$A" "$A" "$A"
    host_setting 2 HOST_ID=host0
    run cluster_job 1,1,1 routes print_place
    expect_failure
    expect_lines 1 '^cxlmpi: .*one identity.*HOST_ID'
    expect_lines 0 '^rank'
}

@test "the report in words gives each route" {
    pools "$A" "$A,$B" "$B" off
    setting REPORT=1
    run cluster_job 1,1,1,1 routes one_mebibyte_each
    expect_success
    expect_output 'pool .* joins host0 host1$' 'pool .* joins host1 host2$' \
        'network \(ucx\) joins host0 to host2 host3$' 'joins host1 to host3$' 'joins host2 to host3$' \
        '4.* MiB through pools, 8.* MiB over the network'
}

# Headers, acknowledgements and the start of the job add a little to what an interface counts.
@test "the report's bytes are those that the interfaces count" {
    needs_namespaces
    for fallback in ucx tcp; do
        for pool in "$A" off; do
            pools "$pool" "$pool" off
            setting FALLBACK=$fallback
            before=$(sent_bytes 0 1 2)
            cluster_job 1,1,1 routes many_mebibytes_each one_mebibyte_there_and_back
            sent=$(($(sent_bytes 0 1 2) - before))
            if [[ $pool == off ]]; then expect_mebibytes 0 102; else expect_mebibytes 34 68; fi
            expect_report ".bytes.network <= $sent and .bytes.network * 1.02 >= $sent"
        done
    done
}

@test "a job whose hosts all share a pool sends nothing over an interface" {
    needs_namespaces
    pools "$A" "$A" "$A"
    before=$(sent_bytes 0 1 2)
    cluster_job 1,1,1 routes one_mebibyte_each
    expect_mebibytes 6 0
    (($(sent_bytes 0 1 2) == before))
}

@test "the report counts partitioned sends in a job without a pool" {
    cluster_job 1,1 routes one_mebibyte_in_parts
    expect_mebibytes 0 1
}

@test "wildcards and probes in a mixed job, over TCP" {
    pools "$A" "$A" off
    mixed_jobs tcp 2,1,1 matching wildcards_with_cancels probes wildcard_after_arrival \
        wildcard_matched_probe
}

@test "windows and collectives on two pods, over UCX" {
    pools "$A" "$A" "$B" "$B"
    mixed_jobs ucx 1,2,1,1 generic put_and_get take_tickets reduce_to_every_root broadcast all_to_all
}

@test "windows and collectives on hosts A-B and B-C, over TCP" {
    pools "$A" "$A,$B" "$B"
    mixed_jobs tcp 1,2,1 generic put_and_get take_tickets reduce_to_every_root broadcast all_to_all
}

@test "a random workload with a host off the pool" {
    pools "$A" "$A" off
    mixed_jobs ucx 1,2,1 workload 1 20
    mixed_jobs tcp 1,2,1 workload 2 20
}
