/* The smallest job that moves data: each rank passes 100,000 checked bytes to the next. */
#include "tests/mpi/support/check.h"

#include <stdlib.h>

enum { BYTES = 100000 };

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    int previous = (world_rank + world_size - 1) % world_size;
    void *buffer = new_pattern(BYTES, world_rank);
    MPI_Sendrecv_replace(buffer, BYTES, MPI_BYTE, (world_rank + 1) % world_size, 0, previous, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_PATTERN(buffer, BYTES, previous);
    free(buffer);
    MPI_Finalize();
    return 0;
}
