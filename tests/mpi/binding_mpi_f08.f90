! Fortran through the module mpi_f08: each rank passes every other element to the next.
program binding
    use mpi_f08
    implicit none
    integer, parameter :: n = 20000
    integer :: mine(2 * n), theirs(n), rank, ranks, previous, i
    type(MPI_Status) :: status

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    previous = modulo(rank - 1, ranks)
    mine = [(i + rank, i = 1, 2 * n)]
    call MPI_Sendrecv(mine(2::2), n, MPI_INTEGER, modulo(rank + 1, ranks), 0, &
                      theirs, n, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, status)
    if (status%MPI_SOURCE /= previous) error stop 'wrong source'
    if (any(theirs /= [(2 * i + previous, i = 1, n)])) error stop 'wrong data'
    call MPI_Finalize()
end program
