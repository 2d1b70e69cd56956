# shellcheck shell=bash
# What the bats files share. Each begins with `load lib/harness`.

bats_require_minimum_version 1.5.0
# shellcheck source=scripts/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"
# shellcheck source=scripts/lib/packages.sh
. "$ROOT/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/install.sh
. "$ROOT/scripts/lib/install.sh"
test_environment

# The pool's tiniest queues, for `setting "${TINY_QUEUES[@]}"`.
# shellcheck disable=SC2034
TINY_QUEUES=(INBOX_SIZE=1K STAGING_SIZE=4K)

fail() {
    echo "$*" >&2
    return 1
}

# Skips the test unless it runs under `scripts/test --full`.
full_only() {
    [[ -n ${CXLMPI_TEST_FULL:-} ]] || skip "runs under scripts/test --full"
}

# mpich_is PATTERN: the install's release of MPICH begins with this extended regular expression.
mpich_is() {
    mpichversion --version | grep -Eq "\s($1)"
}

# setting NAME=VALUE...: exports settings, named without MPIR_CVAR_CH4_CXL_, for the rest of the test.
setting() {
    local pair
    for pair; do
        export "MPIR_CVAR_CH4_CXL_$pair"
    done
}

# use_cores COUNT: confines the rest of the test to that many cores, at most.
use_cores() {
    local test=$BASHPID
    taskset -pc "$(taskset -pc $test | sed 's/.*: //' | grep -Eo '[0-9]+' | head -n "$1" | paste -sd ,)" $test
}

# program NAME [FLAG...]: prints the path of the program made from tests/mpi/NAME.{c,cpp,f,f90} or
# from tests/mpi/NAME/*.c, and compiles it if it is out of date.
program() {
    local name=$1 folder
    folder=$BUILD/test-programs/$(cksum <<<"$PREFIX" | cut -d ' ' -f 1)
    shift
    mkdir -p "$folder"
    flock "$folder" env -u MAKEFLAGS make --silent --no-print-directory -C "$folder" \
        -f "$ROOT/tests/lib/programs.mk" ROOT="$ROOT" PREFIX="$PREFIX" EXTRA="$*" "$name" >&2 &&
        echo "$folder/$name"
}

# limited COMMAND...: runs COMMAND for at most TIME_LIMIT seconds (default 120); status 124 after that.
limited() {
    timeout --verbose --kill-after 10 "${TIME_LIMIT:-120}" "$@" </dev/null 3>&-
}

# eventually COMMAND...: waits up to 20 seconds for COMMAND to succeed.
eventually() {
    for _ in {1..200}; do
        "$@" && return
        sleep 0.1
    done
    fail "never true: $*"
}

# job [OPTION...] -- PROGRAM [ARG...]: `cxlmpi run` within the time limit. A PROGRAM that is in
# tests/mpi is compiled first. Unless the test has set REPORT, the report is left for `report`.
job() {
    local options=() path
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    path=$2
    shift 2
    if [[ -d $ROOT/tests/mpi/$path ]] || compgen -G "$ROOT/tests/mpi/$path.*" >/dev/null; then
        path=$(program "$path") || return
    fi
    rm -f "$BATS_TEST_TMPDIR/report.json"
    MPIR_CVAR_CH4_CXL_REPORT=${MPIR_CVAR_CH4_CXL_REPORT-$BATS_TEST_TMPDIR/report.json} \
        limited cxlmpi run "${options[@]}" -- "$path" "$@"
}

# report FILTER: applies a jq filter to the report of the last job.
report() {
    jq --raw-output "$1" "$BATS_TEST_TMPDIR/report.json"
}

expect_report() {
    [[ $(report "$1") == true ]] || fail "the report does not satisfy $1: $(report .)"
}

# expect_pool_only [BYTES]: the pool carried at least BYTES (default 1), and the network nothing.
expect_pool_only() {
    expect_report ".bytes.pool >= ${1:-1} and .bytes.network == 0"
}

# pool_job [OPTION...] -- PROGRAM [ARG...]: a job that succeeds through the pool alone, in each of
# MODES (default: software and strict), with at least POOL_BYTES (default 1) of payload.
pool_job() {
    local mode
    for mode in ${MODES:-software strict}; do
        echo "coherence: $mode"
        job --coherence "$mode" "$@" || return
        expect_pool_only "${POOL_BYTES:-1}" || return
    done
}

# The following look at what bats' `run` left.
# shellcheck disable=SC2154
expect_success() {
    ((status == 0)) || fail "status $status: $output"
}

# The job failed within the time limit. Its launcher may have killed ranks to end it.
expect_job_failed() {
    ((status != 0 && status != 124)) || fail "status $status: $output"
}

# The command failed of its own accord: by no time limit and no signal.
expect_failure() {
    if ((status == 0 || status >= 124)) || [[ $output == *"(signal "* ]]; then
        fail "status $status is not a clean failure: $output"
    fi
}

# expect_output PATTERN...: each extended regular expression matches a line of the output.
expect_output() {
    local pattern
    for pattern; do
        grep -Eq -- "$pattern" <<<"$output" || fail "no line matches '$pattern' in: $output" || return
    done
}

# expect_lines COUNT PATTERN: exactly COUNT lines of the output match.
expect_lines() {
    [[ $(grep -Ec -- "$2" <<<"$output") == "$1" ]] || fail "not $1 lines match '$2' in: $output"
}

# expect_json FILTER: the output is JSON for which the jq filter is true.
expect_json() {
    [[ $(jq "$1" <<<"$output") == true ]] || fail "the output does not satisfy $1: $output"
}
