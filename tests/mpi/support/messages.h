/* Checked messages, and ways for ranks to wait for each other. */
#ifndef CXLMPI_TEST_MESSAGES_H
#define CXLMPI_TEST_MESSAGES_H

#include "tests/mpi/support/check.h"

/* Sizes on both sides of each change of protocol: one line, several, staging, its chunks, and
 * rendezvous. They ascend. */
enum { MESSAGE_SIZES = 15, LARGEST_MESSAGE = (2 << 20) + 5 };
extern const int message_sizes[MESSAGE_SIZES];

/* A size of at most LARGEST_MESSAGE; most are small, and every protocol has its turn. */
int random_size(uint64_t *state);

/* The first half of an even number of ranks are senders, each with a partner in the second half. */
bool is_sender(void);
int partner(void);

/* A receive buffer between guard bytes, and its release, which checks them. */
void *new_guarded(size_t size);
void free_guarded(void *buffer, size_t size);

int received_bytes(const MPI_Status *status);

/* Checks the count, the pattern and the guards of a buffer from new_guarded(), and frees it. */
void check_received(void *buffer, int size, uint64_t seed, const MPI_Status *status);

/* A blocking send and receive of a pattern. The source and the tag may be wildcards. */
void send_pattern(int size, uint64_t seed, int target, int tag, MPI_Comm comm);
MPI_Status receive_pattern(int size, uint64_t seed, int source, int tag, MPI_Comm comm);

/* An empty message on MPI_COMM_WORLD, with a tag that nothing else uses. */
void notify(int target);
void await_notice(int source);

/* The same with no call to MPI, through a file in the folder BATS_TEST_TMPDIR. */
void notify_outside_mpi(int target);
void await_notice_outside_mpi(void);

#endif
