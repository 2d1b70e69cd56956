/* What the MPI test programs share. A failed check prints its place and aborts the job. */
#ifndef CXLMPI_TEST_CHECK_H
#define CXLMPI_TEST_CHECK_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define FAIL_TEST(...) check_failed(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void) 0 : FAIL_TEST("%s", #condition))
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal(__FILE__, __LINE__, #actual, (long long) (actual), (long long) (expected))
#define CHECK_PATTERN(buffer, size, seed) check_pattern(__FILE__, __LINE__, buffer, size, seed)

_Noreturn __attribute__((format(printf, 3, 4))) void check_failed(const char *file, int line,
                                                                  const char *format, ...);
void check_equal(const char *file, int line, const char *what, long long actual,
                 long long expected);
void check_pattern(const char *file, int line, const void *buffer, size_t size, uint64_t seed);

/* A pattern depends on the seed and on the offset, so stale and misplaced bytes both show. */
void fill_pattern(void *buffer, size_t size, uint64_t seed);
uint8_t pattern_byte(size_t offset, uint64_t seed);

/* Neither returns NULL, even for a size of 0. The caller frees the memory. */
void *new_zeros(size_t size);
void *new_pattern(size_t size, uint64_t seed);

/* The next of a sequence of random numbers that depends on the first state alone. */
uint64_t next_random(uint64_t *state);

/* Stays outside MPI for that long. */
void sleep_ms(unsigned milliseconds);

typedef struct {
    const char *name;
    void (*run)(void);
} test_case;

#define TEST_CASE(function)                                                                        \
    {                                                                                              \
        .name = #function, .run = (function)                                                       \
    }

/* This process's place in MPI_COMM_WORLD, set by start_mpi() and run_cases(). */
extern int world_rank, world_size;

void start_mpi(int thread_level);

/* A whole main(): starts MPI, runs the cases that the arguments name (with none, all of them) with
 * a barrier between them, and finalizes. */
int run_cases(int argc, char **argv, int thread_level, const test_case *cases, size_t count);

#endif
