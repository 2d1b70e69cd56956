/* The library's settings, which the commands follow too. */
#ifndef CXLMPI_ENVIRONMENT_H
#define CXLMPI_ENVIRONMENT_H

#include "dax_alloc/settings.h"

/* Reads HOST_ID, COHERENCE, FLUSH, COPY, TIMEOUT and SEED. */
bool cli_pool_options(dax_options *options, cause *why);

/* What to pass to dax_discover(): `path` unless it is NULL, else the setting POOL. */
const char *cli_pool_setting(const char *path);

#endif
