/* MPI_THREAD_MULTIPLE, and processes that a rank starts. */
#include "tests/mpi/support/messages.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, MESSAGES = 100 };

static void in_threads(void *(*body)(void *index))
{
    pthread_t threads[THREADS];
    int indexes[THREADS];
    for (int i = 0; i < THREADS; i++) {
        indexes[i] = i;
        CHECK_EQUAL(pthread_create(&threads[i], NULL, body, &indexes[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *exchange_on_own_tag(void *index)
{
    int tag = *(int *) index;
    uint64_t random = tag;
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Request request;
        int size = random_size(&random);
        void *buffer = new_pattern(size, random + world_rank);
        (i % 4 ? MPI_Isend : MPI_Issend)(buffer, size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD,
                                         &request);
        receive_pattern(size, random + partner(), partner(), tag, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(buffer);
    }
    return NULL;
}

static void threads_exchange(void)
{
    in_threads(exchange_on_own_tag);
}

static int arrivals[THREADS * MESSAGES];

static void *send_or_take_any(void *index)
{
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Message message;
        MPI_Status status;
        uint64_t random = *(int *) index * MESSAGES + i;
        if (is_sender()) {
            int tag = (int) random;
            send_pattern(random_size(&random), tag, partner(), tag, MPI_COMM_WORLD);
            continue;
        }
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
        random = status.MPI_TAG;
        int size = random_size(&random);
        void *buffer = new_guarded(size);
        MPI_Mrecv(buffer, size, MPI_BYTE, &message, &status);
        check_received(buffer, size, status.MPI_TAG, &status);
        __atomic_fetch_add(&arrivals[status.MPI_TAG], 1, __ATOMIC_RELAXED);
    }
    return NULL;
}

static void threads_share_a_wildcard(void)
{
    in_threads(send_or_take_any);
    for (size_t tag = 0; !is_sender() && tag < COUNT_OF(arrivals); tag++)
        CHECK_EQUAL(arrivals[tag], 1);
}

/* The other threads are blocked in MPI by the time that thread 0 lets the partner free them. */
static void *block_or_release(void *index)
{
    int thread = *(int *) index;
    if (thread == 1) {
        receive_pattern(1000, 1, partner(), 1, MPI_COMM_WORLD);
    } else if (thread == 2) {
        send_pattern(LARGEST_MESSAGE, 2, partner(), 2, MPI_COMM_WORLD);
    } else {
        sleep_ms(100);
        notify(partner());
        await_notice(partner());
        send_pattern(1000, 1, partner(), 1, MPI_COMM_WORLD);
        receive_pattern(LARGEST_MESSAGE, 2, partner(), 2, MPI_COMM_WORLD);
    }
    return NULL;
}

static void blocked_thread_lets_others_in(void)
{
    in_threads(block_or_release);
}

static MPI_Comm own_comms[THREADS];

static void *sum_on_own_communicator(void *index)
{
    int thread = *(int *) index;
    for (int i = 0; i < MESSAGES; i++) {
        int sum = world_rank + i * THREADS + thread;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, own_comms[thread]);
        CHECK_EQUAL(sum, world_size * (world_size - 1) / 2 + world_size * (i * THREADS + thread));
    }
    return NULL;
}

static void threads_reduce(void)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &own_comms[i]);
    in_threads(sum_on_own_communicator);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&own_comms[i]);
}

/* A child that calls exit() runs the library's exit handlers, with messages on their way. */
static void children_leave_the_job_alone(void)
{
    for (int i = 0; i < MESSAGE_SIZES; i++) {
        MPI_Request request;
        int size = message_sizes[i], status;
        void *buffer = new_pattern(size, world_rank);
        MPI_Isend(buffer, size, MPI_BYTE, partner(), i, MPI_COMM_WORLD, &request);
        if (i % 2) {
            status = system("exit 7"); /* NOLINT(cert-env33-c): the call under test */
        } else {
            pid_t child = fork();
            if (child == 0)
                exit(7);
            CHECK_EQUAL(waitpid(child, &status, 0), child);
        }
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
        receive_pattern(size, partner(), partner(), i, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(buffer);
    }
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        TEST_CASE(threads_exchange),
        TEST_CASE(threads_share_a_wildcard),
        TEST_CASE(blocked_thread_lets_others_in),
        TEST_CASE(threads_reduce),
        TEST_CASE(children_leave_the_job_alone),
    };
    return run_cases(argc, argv, MPI_THREAD_MULTIPLE, cases, COUNT_OF(cases));
}
