#include "tests/mpi/support/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int world_rank, world_size;

static const char *current_case = "main";

void check_failed(const char *file, int line, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: rank %d failed in %s: %s\n", file, line, world_rank, current_case,
            text);

    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started && !finished) {
        sleep_ms(100); /* the launcher drops output that it has not read by the abort */
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    exit(1);
}

void check_equal(const char *file, int line, const char *what, long long actual, long long expected)
{
    if (actual != expected)
        check_failed(file, line, "%s is %lld, not %lld", what, actual, expected);
}

/* The finalizer of SplitMix64. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

uint64_t next_random(uint64_t *state)
{
    return mix(*state += 0x9e3779b97f4a7c15);
}

/* The generator's state before the first word of a pattern. */
static uint64_t pattern_start(uint64_t seed)
{
    return next_random(&seed);
}

uint8_t pattern_byte(size_t offset, uint64_t seed)
{
    uint64_t state = pattern_start(seed) + offset / 8 * 0x9e3779b97f4a7c15;
    return (uint8_t) (next_random(&state) >> offset % 8 * 8);
}

void fill_pattern(void *buffer, size_t size, uint64_t seed)
{
    uint8_t *bytes = buffer;
    uint64_t state = pattern_start(seed);
    size_t at = 0;
    for (; at + 8 <= size; at += 8) {
        uint64_t word = next_random(&state);
        memcpy(bytes + at, &word, 8);
    }
    for (; at < size; at++)
        bytes[at] = pattern_byte(at, seed);
}

void check_pattern(const char *file, int line, const void *buffer, size_t size, uint64_t seed)
{
    const uint8_t *bytes = buffer;
    uint64_t state = pattern_start(seed);
    size_t at = 0;
    for (; at + 8 <= size; at += 8) {
        uint64_t word = next_random(&state);
        if (memcmp(bytes + at, &word, 8) != 0)
            break;
    }
    for (; at < size; at++)
        if (bytes[at] != pattern_byte(at, seed))
            check_failed(file, line, "byte %zu of %zu is 0x%02x, not 0x%02x (pattern %llu)", at,
                         size, bytes[at], pattern_byte(at, seed), (unsigned long long) seed);
}

void *new_zeros(size_t size)
{
    void *buffer = calloc(size > 0 ? size : 1, 1);
    CHECK(buffer != NULL);
    return buffer;
}

void *new_pattern(size_t size, uint64_t seed)
{
    void *buffer = new_zeros(size);
    fill_pattern(buffer, size, seed);
    return buffer;
}

void sleep_ms(unsigned milliseconds)
{
    struct timespec left = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
    while (nanosleep(&left, &left) != 0)
        continue;
}

void start_mpi(int thread_level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    CHECK(provided >= thread_level);
}

static const test_case *find_case(const char *name, const test_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(cases[i].name, name) == 0)
            return &cases[i];
    FAIL_TEST("there is no case %s", name);
}

int run_cases(int argc, char **argv, int thread_level, const test_case *cases, size_t count)
{
    start_mpi(thread_level);
    size_t wanted = argc > 1 ? (size_t) argc - 1 : count;
    for (size_t i = 0; i < wanted; i++) {
        const test_case *chosen = argc > 1 ? find_case(argv[i + 1], cases, count) : &cases[i];
        if (i > 0)
            MPI_Barrier(MPI_COMM_WORLD);
        current_case = chosen->name;
        chosen->run();
    }
    MPI_Finalize();
    return 0;
}
