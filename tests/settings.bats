#!/usr/bin/env bats
# Settings that are forced, oddly spelled or wrong, and pools that a job cannot use.

load lib/harness

setup() {
    RING=$(program ring)
    POOL=$BATS_TEST_TMPDIR/pool
}

# ring_with NAME=VALUE...: a job whose ranks have these settings, whatever `cxlmpi run` gives them.
ring_with() {
    run job --hosts 2 --ppn 2 -- env "${@/#/MPIR_CVAR_CH4_CXL_}" "$RING"
}

# refused NAME=VALUE PATTERN: the job fails with one message, which names the setting and matches.
refused() {
    ring_with "$1"
    expect_failure
    expect_lines 1 '^cxlmpi: '
    expect_output "MPIR_CVAR_CH4_CXL_${1%%=*}.*$2"
}

# forced NAME VALUE CPU_FLAG
forced() {
    if grep -qw "$3" /proc/cpuinfo; then
        setting "$1=$2"
        MODES=software pool_job --hosts 2 -- sends every_small_size all_pairs
    else
        refused "$1=$2" "no $2"
        skip "this CPU lacks $2, and the job says so"
    fi
}

# unusable PATTERN [NAME=VALUE...]: with $POOL, the job warns once and uses the network, or fails
# with one message where it may not. Both give the path and a cause that matches.
unusable() {
    ring_with "POOL=$POOL" "${@:2}"
    expect_success
    expect_lines 1 '^cxlmpi: warning'
    expect_lines 1 "$POOL"
    expect_output "$1"
    expect_report '.bytes.pool == 0 and .bytes.network >= 200000'

    ring_with "POOL=$POOL" FALLBACK=none "${@:2}"
    expect_failure
    expect_lines 1 '^cxlmpi: '
    expect_lines 1 "$POOL"
    expect_output "$1" 'FALLBACK=none'
}

@test "FLUSH=clwb" {
    forced FLUSH clwb clwb
}

@test "FLUSH=clflushopt" {
    forced FLUSH clflushopt clflushopt
}

@test "FLUSH=clflush" {
    forced FLUSH clflush clflush
}

@test "COPY=sse2" {
    forced COPY sse2 sse2
}

@test "COPY=avx2" {
    forced COPY avx2 avx2
}

@test "COPY=avx512" {
    forced COPY avx512 avx512f
}

@test "settings take any letter case" {
    ring_with COHERENCE=Strict FALLBACK=NONE WINDOWS=Relayed COLLECTIVES=OFF FLUSH=CLflush COPY=SSE2 \
        INBOX_SIZE=Auto
    expect_success
    expect_pool_only
    expect_report '.pools[0].coherence == "strict"'

    ring_with POOL=Off
    expect_success
    expect_report '.bytes.pool == 0 and .bytes.network > 0'
}

# A size counts as understood when one host spells it so and the other in bytes: a job refuses
# hosts whose sizes differ.
@test "sizes take suffixes" {
    for size in 2M 2m 2MiB 2mib 2048K 2048kiB 3M; do
        # shellcheck disable=SC2016
        run job --hosts 2 -- bash -c \
            'MPIR_CVAR_CH4_CXL_STAGING_SIZE=$( ((PMI_RANK)) && echo 2097152 || echo "$0") exec "$1"' \
            $size "$RING"
        if [[ $size == 3M ]]; then
            expect_failure
            expect_lines 1 'STAGING_SIZE differs'
        else
            expect_success
            expect_pool_only
        fi
    done
    ring_with UNMATCHED_LIMIT=1g INBOX_SIZE=3000 STAGING_SIZE=5000
    expect_success
    expect_pool_only
}

@test "a wrong word gets one message that lists the right ones" {
    refused COHERENCE=soft "soft.*software.*strict"
    refused FALLBACK=infiniband "infiniband.*ucx.*none"
    refused WINDOWS=fast "fast.*direct.*relayed"
    refused COLLECTIVES=2 "2.*auto.*off"
    refused FLUSH=wbinvd "wbinvd.*clwb"
    refused COPY=neon "neon.*sse2"
}

@test "a wrong number gets one message that quotes it" {
    refused INBOX_SIZE=lots lots
    refused INBOX_SIZE=1 "'1' is out of range"
    refused STAGING_SIZE=-4K -4K
    refused STAGING_SIZE=1T "'1T' is out of range"
    refused UNMATCHED_LIMIT=64X 64X
    refused UNMATCHED_LIMIT=99999999999999999999 99999999999999999999
    refused TIMEOUT=soon soon
    refused SEED=-1 -1
}

@test "a report that cannot be written fails the job at its start" {
    refused "REPORT=$BATS_TEST_TMPDIR/nowhere/report" "nowhere/report.*No such file"
}

@test "a wrong setting on one rank ends all ranks, with one message" {
    # shellcheck disable=SC2016
    run job --hosts 2 --ppn 2 -- bash -c '((PMI_RANK != 3)) || export MPIR_CVAR_CH4_CXL_COPY=neon; exec "$0"' "$RING"
    expect_failure
    expect_lines 1 '^cxlmpi: .*COPY.*neon'
}

@test "an unknown netmod is an error, not a crash" {
    run job --hosts 2 -- env MPIR_CVAR_CH4_NETMOD=pigeon "$RING"
    expect_job_failed
    expect_lines 0 'Segmentation|signal 11'
    expect_output pigeon
}

@test "REPORT=1 tells routes and traffic, and the default is silence" {
    ring_with REPORT=1
    expect_success
    expect_output '4 ranks on 2 hosts' 'pool .*software' 'KiB through pools, 0 .* over the network'
    ring_with REPORT=
    expect_success
    [[ -z $output ]]
}

@test "a job on one host needs no pool, and says nothing" {
    run job --hosts 1 --ppn 2 -- env MPIR_CVAR_CH4_CXL_{POOL=auto,FALLBACK=none} "$RING"
    expect_success
    [[ -z $output ]]
}

@test "a pool that is missing" {
    unusable 'No such file|does not exist'
}

@test "a pool that was never formatted" {
    truncate -s 64M "$POOL"
    unusable 'cxlmpi format'
}

@test "a pool that is an empty file" {
    touch "$POOL"
    unusable 'cxlmpi format'
}

@test "a pool whose header is damaged" {
    cxlmpi format "$POOL" --size 64M
    printf 'damage' | dd of="$POOL" bs=1 seek=24 conv=notrunc status=none
    unusable 'damaged'
}

@test "a pool whose file was cut short" {
    cxlmpi format "$POOL" --size 64M
    truncate -s 8M "$POOL"
    unusable '64 MiB'
}

@test "a pool that is too small for the job" {
    cxlmpi format "$POOL" --size 16M
    unusable 'too small' STAGING_SIZE=16M
}

@test "the queues shrink to fit a small pool" {
    pool_job --hosts 4 --ppn 4 --pool-size 16M -- generic all_to_all broadcast
}
