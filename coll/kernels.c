#include "coll/kernels.h"

#include <stdint.h>
#include <string.h>

/* Blocks of one vector, which compilers vectorize without being asked. */
enum { BLOCK = 16 };

#define KERNEL(name, type, expression)                                                             \
    static inline void name##_some(const char *earlier, const char *later, char *result,           \
                                   size_t size)                                                    \
    {                                                                                              \
        type x[BLOCK / sizeof(type)], y[BLOCK / sizeof(type)];                                     \
        memcpy(x, earlier, size);                                                                  \
        memcpy(y, later, size);                                                                    \
        for (size_t i = 0; i < size / sizeof(type); i++) {                                         \
            type a = x[i], b = y[i];                                                               \
            y[i] = (expression);                                                                   \
        }                                                                                          \
        memcpy(result, y, size);                                                                   \
    }                                                                                              \
    static void name(const void *earlier, const void *later, void *result, size_t count)           \
    {                                                                                              \
        const char *from = earlier, *with = later;                                                 \
        size_t at = 0, size = count * sizeof(type);                                                \
        _Pragma("GCC unroll 4") for (; at + BLOCK <= size; at += BLOCK)                            \
            name##_some(from + at, with + at, (char *) result + at, BLOCK);                        \
        for (; at < size; at += sizeof(type))                                                      \
            name##_some(from + at, with + at, (char *) result + at, sizeof(type));                 \
    }

/* Integer sums are unsigned, so that they wrap. */
#define KERNELS(suffix, type, sum_type)                                                            \
    KERNEL(sum_##suffix, sum_type, b + a)                                                          \
    KERNEL(max_##suffix, type, b > a ? b : a)                                                      \
    KERNEL(min_##suffix, type, b < a ? b : a)

KERNELS(float, float, float)
KERNELS(double, double, double)
KERNELS(int32, int32_t, uint32_t)
KERNELS(int64, int64_t, uint64_t)

const coll_kernel coll_kernels[COLL_OPS][COLL_NUMBERS] = {
    [COLL_SUM] = { sum_float, sum_double, sum_int32, sum_int64 },
    [COLL_MAX] = { max_float, max_double, max_int32, max_int64 },
    [COLL_MIN] = { min_float, min_double, min_int32, min_int64 },
};
