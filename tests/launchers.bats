#!/usr/bin/env bats
# Jobs under Hydra, Open MPI's launcher and Slurm, from the default build and from that for PMIx.
# CXLMPI_PMIX_PREFIX names an install of the second kind, in place of the default one.

load lib/harness
load lib/cluster
load lib/launchers

setup_file() {
    start_cluster
    fetch_launchers
}

teardown_file() {
    stop_cluster
}

use_pmix_build() {
    full_only
    PREFIX=${CXLMPI_PMIX_PREFIX:-$BUILD/install-pmix}
    [[ -n ${CXLMPI_PMIX_PREFIX:-} ]] || "$ROOT/scripts/build" --pmix 3>&-
}

# takes_every_route LAUNCH...: four ranks talk through a pool, and without one over both networks.
takes_every_route() {
    local pool route
    pool=$(new_pool pool)
    for route in pool ucx tcp; do
        for host in 0 1; do
            host_setting $host "REPORT=$BATS_TEST_TMPDIR/report.json" "POOL=$pool" "FALLBACK=${route/pool/none}"
            [[ $route == pool ]] || host_setting $host POOL=off
        done
        run "$@" "$(program routes)" one_mebibyte_each print_place
        expect_success
        expect_lines 4 '^rank [0-3] of 4$'
        expect_lines 0 '^cxlmpi'
        expect_routes $route
        expect_report '[.hosts[].ranks] == [2, 2] and .bytes.pool + .bytes.network >= 8 * 1048576'
    done
}

# warns_of_another_pmi REMEDY LAUNCH...
warns_of_another_pmi() {
    run "${@:2}" "$(program routes)" print_place
    expect_success
    expect_lines 4 '^rank 0 of 1$'
    expect_lines 1 '^cxlmpi: WARNING: .*rank 0 of 1'
    expect_output "$1"
}

# spawn_is_refused LAUNCH...
spawn_is_refused() {
    host_setting 0 FALLBACK=tcp
    host_setting 1 FALLBACK=tcp
    run "$@" "$(program other_jobs)" spawn
    expect_success
    expect_lines 4 '^refused'
}

# aborts_into READER: a job that aborts, in which a shell command reads each rank's output.
aborts_into() {
    run job --hosts 2 -- bash -c "'$(program abort)' 2>&1 | { $1; }"
    expect_job_failed
}

@test "mpiexec, through a remote shell" {
    needs_namespaces
    takes_every_route hydra_job
}

@test "mpiexec ends a job whose rank exits early, alone on its host" {
    run job --hosts 2 -- routes last_rank_exits
    expect_job_failed
    expect_output 'BAD TERMINATION'
}

@test "an abort waits until its reason is read" {
    aborts_into "until read -rt 0; do sleep 0.01; done; sleep 0.2; : >'$BATS_TEST_TMPDIR/read'; cat"
    [[ -e $BATS_TEST_TMPDIR/read ]]
}

@test "an abort ends the job even if nobody reads its reason" {
    aborts_into 'sleep 1000'
}

@test "srun --mpi=pmi2" {
    needs_slurm
    takes_every_route slurm_job pmi2
}

@test "spawn under srun --mpi=pmi2 is an error on every rank" {
    needs_slurm
    spawn_is_refused slurm_job pmi2
}

@test "under Open MPI's launcher, the default build warns that every process is alone" {
    needs_launchers
    warns_of_another_pmi 'build it with --pmix' open_mpi_job
}

@test "under srun without pmi2, the default build warns that every process is alone" {
    needs_slurm
    warns_of_another_pmi 'srun --mpi=pmi2' slurm_job pmix
    warns_of_another_pmi 'srun --mpi=pmi2' slurm_job none
}

@test "a process that is meant to be alone gets no warning" {
    run limited "$(program routes)" print_place
    [[ $output == 'rank 0 of 1' ]]
    SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 run job --hosts 1 -- routes print_place
    [[ $output == 'rank 0 of 1' ]]
}

@test "the PMIx build under Open MPI's launcher" {
    needs_launchers
    use_pmix_build
    takes_every_route open_mpi_job
}

@test "the PMIx build under srun --mpi=pmix" {
    needs_slurm
    use_pmix_build
    takes_every_route slurm_job pmix
}

@test "the PMIx build tells a host's problem whole, once" {
    needs_launchers
    use_pmix_build
    missing=$BATS_TEST_TMPDIR/$(printf 'folder%.0s/' {1..65})missing
    pools "$(new_pool pool)" "$missing"
    run open_mpi_job "$(program routes)" one_mebibyte_each
    expect_success
    expect_lines 1 '^cxlmpi: warning'
    expect_output "^  host1: $missing: No such file.*cxlmpi info"
}

@test "the PMIx build warns under mpiexec and under srun --mpi=pmi2" {
    needs_slurm
    use_pmix_build
    warns_of_another_pmi 'srun --mpi=pmix' hydra_job
    warns_of_another_pmi 'srun --mpi=pmix' slurm_job pmi2
}

@test "the PMIx build gives an error for spawn and for the name service" {
    needs_launchers
    use_pmix_build
    spawn_is_refused open_mpi_job
    run open_mpi_job "$(program other_jobs)" publish
    expect_success
    expect_lines 4 '^refused'
}

@test "the PMIx build runs without a launcher, and such jobs connect" {
    use_pmix_build
    setting FALLBACK=tcp POOL=off
    path=$(program other_jobs)
    limited "$path" open_port accept_patiently 3>&- &
    run limited "$path" print_universe read_port connect_patiently
    wait $!
    expect_success
    expect_output '^universe of 1$' '^met as one of 2$'
}

@test "cxlmpi run says why the PMIx build cannot serve it" {
    use_pmix_build
    run limited "$PREFIX/bin/cxlmpi" run -- true
    expect_failure
    expect_output 'mpiexec.*--pmix'
}
