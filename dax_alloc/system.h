/* Small services that the rest of this folder shares. */
#ifndef CXLMPI_DAX_SYSTEM_H
#define CXLMPI_DAX_SYSTEM_H

#include "dax_alloc/pool.h"

/* Reads the first line of a file, without its end. False if there is none. */
bool dax_read_line(const char *path, char *line, size_t size);

bool dax_random(void *bytes, size_t size, cause *why);

/* A name-based UUID of some bytes, the same in every release. */
void dax_digest(uint8_t digest[DAX_UUID_BYTES], const void *bytes, size_t size);

typedef struct {
    char text[40];
} dax_uuid_text;

dax_uuid_text dax_uuid_format(const uint8_t uuid[DAX_UUID_BYTES]);

/* Copies bytes of a pool as the device has them now. */
void dax_fetch(const coh_view *view, uint64_t offset, void *bytes, size_t size);

/* A wait of at most `lock_seconds`. */
typedef struct {
    const dax_options *options;
    double start;
} dax_wait;

dax_wait dax_wait_begin(const dax_options *options);

/* Runs the progress callback and lets other processes run. False once the time is up. */
bool dax_wait_more(const dax_wait *wait);

#endif
