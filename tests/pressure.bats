#!/usr/bin/env bats
# Full queues, late receivers and more ranks than cores.

load lib/harness

# Runs a pool_job with the default queues, and again with tiny ones.
with_both_queue_sizes() {
    pool_job "$@"
    setting "${TINY_QUEUES[@]}"
    pool_job "$@"
}

@test "both peers send more than the queues hold before either receives" {
    with_both_queue_sizes --hosts 2 -- pressure both_send_first
}

@test "a slow receiver holds its senders back" {
    with_both_queue_sizes --hosts 3 --ppn 1,2,1 -- pressure all_send_to_a_slow_receiver
}

@test "300,000 small sends to a late receiver" {
    pool_job --hosts 2 -- pressure flood_a_late_receiver
}

@test "300,000 small sends to a receiver that polls for something else" {
    pool_job --hosts 2 -- pressure flood_a_busy_receiver
}

@test "unmatched messages take bounded memory, and later ones pass them" {
    setting UNMATCHED_LIMIT=1M
    with_both_queue_sizes --hosts 2 -- pressure unmatched_memory_is_bounded
}

@test "a sender whose staging a sleeping receiver holds still reaches other ranks" {
    pool_job --hosts 3 -- pressure sleeper_blocks_nobody_else
    with_both_queue_sizes --hosts 2 --ppn 1,2 -- pressure sleeper_blocks_nobody_else
}

@test "a send that fits the staging arrives while its sender stays outside MPI" {
    pool_job --hosts 2 -- pressure receiver_needs_nothing_after_isend
}

@test "payloads that look like headers, through tiny queues whose counters wrap" {
    setting "${TINY_QUEUES[@]}"
    pool_job --hosts 2 -- pressure thousands_like_headers
}

@test "millions of payloads that look like headers" {
    full_only
    setting "${TINY_QUEUES[@]}"
    TIME_LIMIT=900 pool_job --hosts 2 -- pressure millions_like_headers
}

@test "MPI_Finalize with a full queue delivers to a late receiver" {
    with_both_queue_sizes --hosts 2 -- pressure finalize_with_a_full_queue
}

# Ranks that never yield need a time slice or more for each, and would reach the time limit.
@test "8 ranks on 2 cores finish 10,000 allreduces" {
    use_cores 2
    pool_job --hosts 2 --ppn 4 -- generic many_allreduces
}

@test "64 ranks on 8 hosts fit a 256 MiB pool" {
    TIME_LIMIT=300 POOL_BYTES=$((64 * 56 * 1001)) \
        pool_job --hosts 8 --ppn 8 --pool-size 256M -- generic all_to_all
}
