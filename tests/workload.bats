#!/usr/bin/env bats
# The random workload. A seed decides the hosts, the settings and all that the ranks do.
# WORKLOAD_SEED is the first seed, and seeds follow each other for WORKLOAD_SECONDS.

load lib/harness

# pick NAME CHOICE...: sets NAME to one of the choices, and advances `state`.
pick() {
    state=$(((state * 1103515245 + 12345) % 2147483648))
    printf -v "$1" %s "${@:2 + (state >> 12) % ($# - 1):1}"
}

run_seed() {
    local state=$(($1 * 7919 % 2147483648)) hosts ranks ppn='' mode inbox staging unmatched off host
    pick hosts 2 2 3 3 4
    for ((host = 0; host < hosts; host++)); do
        pick ranks 1 1 1 2 2 3
        ppn+=,$ranks
    done
    pick mode strict strict strict software software hardware
    pick inbox 1K 1K 2K auto
    pick staging 4K 4K 32K auto
    pick unmatched 4K 100K 64M
    pick off 0 0 0 $((hosts > 2))

    local settings=("SEED=$1" "INBOX_SIZE=$inbox" "STAGING_SIZE=$staging" "UNMATCHED_LIMIT=$unmatched")
    local options=(--hosts "$hosts" --ppn "${ppn#,}" --coherence "$mode" --off-pool "$off")
    setting "${settings[@]}"
    if ! job "${options[@]}" -- workload "$1" 40 || { ((off == 0)) && ! expect_pool_only; }; then
        echo "seed $1 failed. To repeat it: WORKLOAD_SEED=$1 WORKLOAD_SECONDS=0 bats tests/workload.bats"
        fail "${settings[*]/#/MPIR_CVAR_CH4_CXL_} cxlmpi run ${options[*]} -- $(program workload) $1 40"
    fi
}

@test "random messages, collectives and windows deliver every byte" {
    local first=${WORKLOAD_SEED:-1} end=$((SECONDS + ${WORKLOAD_SECONDS:-60})) seed
    for ((seed = first; seed == first || SECONDS < end; seed++)); do
        run_seed "$seed"
    done
    echo "# seeds $first to $((seed - 1))" >&3
}
