/* One broadcast of 1 MiB and nothing else, so that the traffic report shows what it costs. The row
 * pool_bytes comes from that report. */
#include "bench/support/measure.h"

#include <stdlib.h>

enum { COUNT = (1 << 20) / sizeof(int) };

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    if (bench_wanted("pool_bytes")) {
        int *data = bench_allocate(COUNT * sizeof *data);
        for (int i = 0; bench_rank() == 0 && i < COUNT; i++)
            data[i] = i;
        MPI_Bcast(data, COUNT, MPI_INT, 0, MPI_COMM_WORLD);
        for (int i = 0; i < COUNT; i++)
            bench_expect(data[i] == i, "the root's data");
        free(data);
    }
    return bench_finish();
}
