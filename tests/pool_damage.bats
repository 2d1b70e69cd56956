#!/usr/bin/env bats
# Damaged metadata under AddressSanitizer: each field in turn, and by libFuzzer.
# FUZZ_SECONDS is how long the fuzzer runs.

load lib/harness

setup_file() {
    [[ -n ${CXLMPI_TEST_FULL:-} ]] || return 0
    install_packages clang libclang-rt-dev
    export FOLDER=$BUILD/fuzz
    cmake -S "$ROOT" -B "$FOLDER" -DCMAKE_C_COMPILER=clang -DCXLMPI_SANITIZE=address,undefined,fuzzer-no-link
    cmake --build "$FOLDER" --parallel "$(nproc)" --target test_pool_damage fuzz_pool
}

setup() {
    full_only
}

@test "a pool with any one field damaged is refused or repaired" {
    TIME_LIMIT=600 limited "$FOLDER/tests/core/test_pool_damage"
}

@test "no content of the tables crashes a reader, or gets overlapping space" {
    local seconds=${FUZZ_SECONDS:-60}
    TIME_LIMIT=$((seconds + 120)) limited "$FOLDER/tests/fuzz/fuzz_pool" -max_total_time="$seconds" \
        -max_len=96 -len_control=0 -timeout=60 -artifact_prefix="$FOLDER/"
}
