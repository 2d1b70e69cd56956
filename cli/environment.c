#include "cli/environment.h"

#include "cli/command.h"

#include <sched.h>
#include <stdlib.h>

static void report_conflict(void *context, size_t offset)
{
    (void) context;
    exit(cli_fail("strict mode: two hosts wrote the pool's line at offset %zu", offset));
}

static void yield(void *context)
{
    (void) context;
    sched_yield();
}

bool cli_pool_options(dax_options *options, cause *why)
{
    const dax_settings settings = {
        .host_id = getenv(DAX_SETTING("HOST_ID")),
        .coherence = getenv(DAX_SETTING("COHERENCE")),
        .flush = getenv(DAX_SETTING("FLUSH")),
        .copy = getenv(DAX_SETTING("COPY")),
        .timeout = getenv(DAX_SETTING("TIMEOUT")),
        .seed = getenv(DAX_SETTING("SEED")),
    };
    if (!dax_settings_parse(&settings, options, why))
        return false;
    options->coherence.strict.conflict = report_conflict;
    options->progress.call = yield;
    return true;
}

const char *cli_pool_setting(const char *path)
{
    const char *setting = getenv(DAX_SETTING("POOL"));
    if (path)
        return path;
    return setting && *setting ? setting : "auto";
}
