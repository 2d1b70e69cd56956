#!/usr/bin/env bats
# Builds with only one of UCX and libfabric, each from a copy of the sources, and for C alone.

load lib/harness

# build_without LIBRARY: makes that build the one under test.
build_without() {
    local tree=$BUILD/without-$1
    full_only
    mkdir -p "$tree/build"
    rsync -a --delete --exclude=/build --exclude=/.git "$ROOT/" "$tree/"
    [[ ! -d $BUILD/downloads ]] || ln -sfn "$BUILD/downloads" "$tree/build/downloads"
    cmake -S "$tree" -B "$tree/build" \
        "-DCXLMPI_MPICH_OPTIONS=--without-$1;--enable-fast=O0;--disable-fortran;--disable-romio"
    "$tree/scripts/build" 3>&-
    PREFIX=$tree/build/install
    test_environment
}

# works_with NETWORK MISSING_NETWORK MISSING_LIBRARY ITS_FILE
works_with() {
    local off
    run -0 readelf --dynamic "$PREFIX/lib/libmpi.so"
    expect_lines 0 "$4"
    pool_job --hosts 2 -- routes one_mebibyte_each
    for off in 1 3; do
        job --hosts 3 --off-pool $off --coherence strict -- workload 1 10
        expect_report "[.routes[].route] - [\"pool\"] | unique == [\"$1\"]"
        expect_report ".bytes.network > 0 and (.bytes.pool > 0) == ($off == 1)"
    done
    setting "FALLBACK=$2"
    run job --hosts 2 -- ring
    expect_failure
    expect_lines 1 "^cxlmpi: .*built without $3; use $1"
}

@test "a build without UCX falls back to TCP" {
    build_without ucx
    works_with tcp ucx UCX libucp
}

@test "a build without libfabric falls back to UCX" {
    build_without libfabric
    works_with ucx tcp libfabric libfabric
}
