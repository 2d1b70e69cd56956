c     Fortran through mpif.h: rank 0 broadcasts an array.
      program binding
      implicit none
      include 'mpif.h'
      integer n
      parameter (n = 20000)
      integer numbers(n), rank, i, error

      call MPI_Init(error)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
      do i = 1, n
         numbers(i) = 3 * i + rank
      end do
      call MPI_Bcast(numbers, n, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
      do i = 1, n
         if (numbers(i) .ne. 3 * i) stop 1
      end do
      call MPI_Finalize(error)
      end
