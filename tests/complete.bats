#!/usr/bin/env bats
# The install is a complete MPI: its languages, and what MPICH builds from messages.

load lib/harness

@test "Fortran through mpif.h" {
    POOL_BYTES=80000 pool_job --hosts 2 -- binding_mpif
}

@test "Fortran through the module mpi" {
    POOL_BYTES=80000 pool_job --hosts 2 -- binding_mpi
}

@test "Fortran through the module mpi_f08" {
    POOL_BYTES=160000 pool_job --hosts 2 -- binding_mpi_f08
}

@test "C++" {
    POOL_BYTES=160000 pool_job --hosts 2 -- binding_cxx
}

@test "MPI-IO" {
    pool_job --hosts 2 --ppn 2,1 -- generic shared_file
}

@test "MPICH's own collectives" {
    setting COLLECTIVES=off
    pool_job --hosts 3 --ppn 2,1,2 -- generic broadcast all_to_all
}

@test "MPI_Reduce on uneven hosts is exact for every root, in place or not" {
    for choice in auto off; do
        setting COLLECTIVES=$choice
        pool_job --hosts 3 --ppn 1,2,2 -- generic reduce_to_every_root
    done
}

@test "windows in the program's own memory" {
    pool_job --hosts 2 --ppn 2,1 -- generic put_and_get take_tickets
}
