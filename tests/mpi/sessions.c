/* A program that starts with MPI_Session_init alone. With the argument "halves", its first
 * communicators are of the even and of the odd ranks, and none is of the whole job. */
#include "tests/mpi/support/check.h"

#include <string.h>

enum { SIZE = 100000 };

static MPI_Group half_of(MPI_Group *all)
{
    int rank = 0, size = 0;
    MPI_Group half;
    MPI_Group_rank(*all, &rank);
    MPI_Group_size(*all, &size);
    MPI_Group_range_incl(*all, 1, (int[][3]){ { rank % 2, size - 1, 2 } }, &half);
    MPI_Group_free(all);
    return half;
}

static void talk(MPI_Comm comm)
{
    static uint8_t mine[SIZE], theirs[SIZE];
    int rank = 0, size = 0, sum = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int before = (rank + size - 1) % size;
    fill_pattern(mine, SIZE, rank);
    MPI_Sendrecv(mine, SIZE, MPI_BYTE, (rank + 1) % size, 0, theirs, SIZE, MPI_BYTE, before, 0,
                 comm, MPI_STATUS_IGNORE);
    CHECK_PATTERN(theirs, SIZE, before);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, size * (size - 1) / 2);
}

int main(int argc, char **argv)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    if (argc > 1 && strcmp(argv[1], "halves") == 0)
        group = half_of(&group);
    MPI_Comm_create_from_group(group, "sessions", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    talk(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    return 0;
}
