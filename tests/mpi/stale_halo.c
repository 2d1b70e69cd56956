/* A library to preload. On each rank one receive of a row, early in the run, lands elsewhere, so
 * the program keeps the data that it had: what a missing invalidation would do. */
#include <mpi.h>

enum { VICTIM = 5, MAX_COUNT = 4096 };

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    static double elsewhere[MAX_COUNT];
    static long rows;
    if (datatype == MPI_DOUBLE && count <= MAX_COUNT && source != MPI_PROC_NULL && ++rows == VICTIM)
        buf = elsewhere;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}
