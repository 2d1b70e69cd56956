! Fortran through the module mpi: a sum in place.
program binding
    use mpi
    implicit none
    integer, parameter :: n = 20000
    integer :: numbers(n), rank, ranks, i, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    numbers = [(i + rank, i = 1, n)]
    call MPI_Allreduce(MPI_IN_PLACE, numbers, n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (any(numbers /= [(ranks * i + ranks * (ranks - 1) / 2, i = 1, n)])) error stop 'wrong sum'
    call MPI_Finalize(error)
end program
