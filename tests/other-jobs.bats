#!/usr/bin/env bats
# Spawn, connect and accept.

load lib/harness

setup() {
    setting FALLBACK=tcp REPORT=1
    PROGRAM=$(program other_jobs)
}

teardown() {
    wait
}

# serve [OPTION...] -- CASE...: starts a job that opens a port and then runs the cases.
serve() {
    local options=()
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    job "${options[@]}" -- other_jobs open_port "${@:2}" &>"$BATS_TEST_TMPDIR/server.log" 3>&- &
    SERVER=$!
}

# Waits for the server, and leaves its end as `run` would.
server_ends() {
    status=0
    wait "$SERVER" || status=$?
    output=$(<"$BATS_TEST_TMPDIR/server.log")
    expect_success
}

@test "a job with a pool spawns, again and again, and its children use the pool too" {
    for mode in software strict; do
        run job --hosts 2 --coherence $mode -- other_jobs spawn spawn
        expect_success
        expect_lines 8 '^met as one of 4'
        expect_lines 3 "pool .*$mode.* joins"
    done
}

@test "children may land on any of the hosts" {
    run job --hosts 3 --ppn 2,1,1 -- other_jobs spawn spawn
    expect_success
    expect_lines 12 '^met as one of 6'
}

@test "a job without a pool spawns" {
    setting POOL=off
    run job --hosts 2 --ppn 2,1 -- other_jobs spawn
    expect_success
    expect_lines 5 '^met as one of 5'
}

@test "children leave their pool alone if their parent has none" {
    run job --hosts 2 -- env MPIR_CVAR_CH4_CXL_POOL=off "$PROGRAM" spawn
    expect_success
    expect_lines 4 '^met as one of 4'
    expect_lines 2 'the network \(tcp\) joins all hosts'
}

@test "children that lack their parent's pool and its setting FALLBACK follow it all the same" {
    pool=$BATS_TEST_TMPDIR/pool
    cxlmpi format "$pool" --size 32M
    setting POOL=off FALLBACK=auto
    run job --hosts 2 -- env MPIR_CVAR_CH4_CXL_{"POOL=$pool",FALLBACK=tcp} "$PROGRAM" spawn
    expect_success
    expect_lines 4 '^met as one of 4'
    expect_lines 1 'pool .* joins'
    expect_lines 1 'the network \(tcp\) joins all hosts'
}

@test "a job on one host that sees a pool connects to a job that uses it" {
    serve --hosts 1 -- accept_patiently
    run job --hosts 2 -- other_jobs read_port connect_patiently
    expect_success
    expect_lines 2 '^met as one of 3'
    server_ends
}

@test "jobs without a pool connect, twice" {
    setting POOL=off
    serve --hosts 1 --ppn 2 -- accept_patiently accept_patiently
    run job --hosts 2 -- other_jobs read_port connect_patiently connect_patiently
    expect_success
    expect_lines 4 '^met as one of 4'
    server_ends
}

@test "a job with a pool and one without refuse each other, on every rank, and go on" {
    serve --hosts 2 -- accept_patiently accept_patiently
    MPIR_CVAR_CH4_CXL_POOL=off run job --hosts 2 -- other_jobs read_port connect_patiently
    expect_success
    expect_lines 2 '^refused'
    expect_output 'only one of the two jobs uses a pool'
    job --hosts 2 -- other_jobs read_port connect_patiently
    server_ends
    expect_lines 2 '^refused'
    expect_lines 2 '^met as one of 4'
    expect_output 'only one of the two jobs uses a pool'
}

@test "without tcp, every rank gets an error that names the setting" {
    for choice in "FALLBACK=ucx" "FALLBACK=ucx POOL=off" "FALLBACK=none"; do
        # shellcheck disable=SC2046,SC2086
        run job --hosts 2 --ppn 2,1 -- env $(printf 'MPIR_CVAR_CH4_CXL_%s ' $choice) \
            "$PROGRAM" spawn open_port accept_patiently connect_patiently
        expect_success
        expect_lines 10 '^refused.*FALLBACK=tcp'
    done
}

@test "a connect to a job that has ended times out" {
    job --hosts 1 -- other_jobs open_port
    run job --hosts 2 -- other_jobs read_port connect_briefly
    expect_success
    expect_lines 2 '^refused'
    expect_output 'did not answer in time'
}

@test "an accept that timed out, and one whose client has given up, leave the port usable" {
    setting TIMEOUT=3
    serve --hosts 1 -- accept_briefly poll_until_notice accept_patiently give_notice accept_patiently
    until grep -q refused "$BATS_TEST_TMPDIR/server.log"; do
        kill -0 "$SERVER" && sleep 0.1
    done
    run job --hosts 1 -- other_jobs read_port connect_briefly give_notice poll_until_notice \
        connect_patiently
    expect_success
    expect_output '^refused' '^met'
    server_ends
    expect_lines 2 '^refused.*did not answer in time'
    expect_lines 1 '^met as one of 2'
}

@test "a child that is no MPI program, or does not exist, gives an error on every rank" {
    for child in true "$BATS_TEST_TMPDIR/nothing"; do
        MPIR_CVAR_CH4_COMM_CONNECT_TIMEOUT=1 CHILD=$child run job --hosts 2 -- other_jobs spawn
        expect_lines 2 '^refused'
        ((status != 124))
    done
    expect_output 'nothing.*No such file'
}

@test "a child with a wrong setting ends the job, and says why" {
    setting POOL=off
    printf '#!/bin/sh\nMPIR_CVAR_CH4_CXL_COPY=neon exec "%s" "$@"\n' "$PROGRAM" >"$BATS_TEST_TMPDIR/child"
    chmod +x "$BATS_TEST_TMPDIR/child"
    CHILD=$BATS_TEST_TMPDIR/child run job --hosts 2 -- other_jobs spawn
    expect_job_failed
    expect_lines 1 '^cxlmpi: .*COPY.*neon'
}

@test "without a launcher, spawn and the name service give errors, and the universe is one process" {
    mpich_is '4\.0' || skip "later releases of MPICH start a launcher themselves"
    setting POOL=off
    run limited "$PROGRAM" spawn publish print_universe
    expect_success
    expect_lines 2 '^refused'
    expect_output '^universe of 1$'
}
