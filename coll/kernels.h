/* The commonest reductions, in one pass over their operands. */
#ifndef CXLMPI_COLL_KERNELS_H
#define CXLMPI_COLL_KERNELS_H

#include <stddef.h>

typedef enum { COLL_SUM, COLL_MAX, COLL_MIN, COLL_OPS } coll_op;
typedef enum { COLL_FLOAT, COLL_DOUBLE, COLL_INT32, COLL_INT64, COLL_NUMBERS } coll_number;

/* result = earlier op later. `result` may be either operand, and nothing need be aligned. */
typedef void (*coll_kernel)(const void *earlier, const void *later, void *result, size_t count);

extern const coll_kernel coll_kernels[COLL_OPS][COLL_NUMBERS];

#endif
