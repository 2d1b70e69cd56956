/* Kernel locks among the processes that reach a pool through one inode. A lock ends with its
 * process, however that dies. A forked child does not have it, and two locks of one process
 * exclude each other as those of two processes do. */
#ifndef CXLMPI_DAX_LOCAL_LOCK_H
#define CXLMPI_DAX_LOCAL_LOCK_H

#include "dax_alloc/device.h"

/* Stays at its address while it is open. */
typedef struct dax_local_lock {
    int file; /* -1 in a forked child */
    uint64_t name;
    struct dax_local_lock *next;
} dax_local_lock;

typedef enum { DAX_SHARED, DAX_EXCLUSIVE } dax_sharing;

/* The top two bits of `name` do not count. */
bool dax_local_open(dax_local_lock *lock, const dax_device *device, uint64_t name, cause *why);

/* Releases it too. */
void dax_local_close(dax_local_lock *lock);

/* Does not wait. */
bool dax_local_try(const dax_local_lock *lock, dax_sharing sharing);
void dax_local_release(const dax_local_lock *lock);

/* Whether another holds it. */
bool dax_local_busy(const dax_local_lock *lock);

#endif
