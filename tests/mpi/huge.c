/* One message of more than 4 GiB, from rank 0 to rank 1. */
#include "tests/mpi/support/check.h"

#include <stdlib.h>

/* The blocks' size is odd, so an offset that has lost its high bits lands on other data. */
enum { BLOCK = (1 << 20) + 3, BLOCKS = 4100, GAP = 5 };
static const MPI_Count TOTAL = (MPI_Count) BLOCK * BLOCKS;

static void transfer(size_t stride, MPI_Count count, MPI_Datatype type)
{
    uint8_t *buffer = new_zeros(stride * BLOCKS);
    if (world_rank == 0) {
        for (size_t block = 0; block < BLOCKS; block++)
            fill_pattern(buffer + block * stride, BLOCK, block);
        MPI_Send_c(buffer, count, type, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Status status;
        MPI_Count bytes;
        MPI_Recv_c(buffer, count, type, 0, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &bytes);
        CHECK_EQUAL(bytes, TOTAL);
        for (size_t block = 0; block < BLOCKS; block++) {
            CHECK_PATTERN(buffer + block * stride, BLOCK, block);
            for (size_t at = BLOCK; at < stride; at++)
                CHECK_EQUAL(buffer[block * stride + at], 0);
        }
    }
    free(buffer);
}

static void contiguous(void)
{
    transfer(BLOCK, TOTAL, MPI_BYTE);
}

static void strided(void)
{
    MPI_Datatype type;
    MPI_Type_vector(BLOCKS, BLOCK, BLOCK + GAP, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    transfer(BLOCK + GAP, 1, type);
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = { TEST_CASE(contiguous), TEST_CASE(strided) };
    return run_cases(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
