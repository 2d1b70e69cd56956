// A C++ program, built with mpicxx: each rank passes a vector to the next.
#include <mpi.h>

#include <numeric>
#include <vector>

static std::vector<double> numbers_of(int rank)
{
    std::vector<double> numbers(10000);
    std::iota(numbers.begin(), numbers.end(), rank * 0.25);
    return numbers;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int previous = (rank + size - 1) % size;
    auto numbers = numbers_of(rank);
    MPI_Sendrecv_replace(numbers.data(), static_cast<int>(numbers.size()), MPI_DOUBLE,
                         (rank + 1) % size, 0, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return numbers != numbers_of(previous);
}
