#!/usr/bin/env bats
# MPICH's own tests, across hosts. A line on the terminal gives each list's counts.

load lib/harness

# suite ARGUMENT...: scripts/mpich-suite in each of MODES (default: software and strict).
suite() {
    local mode options=(--quick)
    [[ -z ${CXLMPI_TEST_FULL:-} ]] || options=()
    for mode in ${MODES:-software strict}; do
        CXLMPI_PREFIX=$PREFIX run "$ROOT/scripts/mpich-suite" --coherence "$mode" "${options[@]}" "$@" 3>&-
        echo "# $mode: ${lines[-1]}" >&3
        output=$(grep -v '^ok ' <<<"$output")
        expect_success
        expect_output '^[1-9][0-9]* bytes through the pool'
    done
}

@test "pt2pt, with no byte on the network" {
    suite --pool-only --pool-size 32M pt2pt
}

@test "pt2pt, part, coll and attr with generated datatypes" {
    full_only
    suite --pool-only --datatypes pt2pt part coll attr
}

@test "rma with generated datatypes" {
    full_only
    suite --pool-only --datatypes --set WINDOWS=relayed rma
    suite --pool-only --datatypes --set WINDOWS=direct rma
}

@test "coll" {
    full_only
    MODES="software hardware strict" suite --pool-only coll
}

@test "coll on uneven hosts" {
    full_only
    MODES="software hardware strict" suite --pool-only --layout uneven coll
}

@test "rma with relayed windows" {
    full_only
    MODES="software hardware strict" suite --pool-only --set WINDOWS=relayed rma
}

@test "pt2pt, coll and rma on three hosts, one of them off the pool, over UCX" {
    full_only
    suite --layout off-pool --set FALLBACK=ucx pt2pt coll rma
}

@test "pt2pt, coll and rma on three hosts, one of them off the pool, over TCP" {
    full_only
    suite --layout off-pool --set FALLBACK=tcp pt2pt coll rma
}

@test "rma with direct windows" {
    full_only
    MODES="software hardware strict" suite --pool-only --set WINDOWS=direct rma
}

@test "comm, datatype, part, init and io" {
    full_only
    suite --pool-only comm datatype part init io
}

@test "attr, errhan, group, info, mpi_t and topo" {
    full_only
    suite --pool-only attr errhan group info mpi_t topo
}

@test "threads, errors and spawn" {
    full_only
    suite --pool-only threads errors spawn
}

@test "Fortran" {
    full_only
    suite --pool-only f77 f90 f08
}
