#include "dax_alloc/system.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <uuid/uuid.h>

/* A wait that outlasts this is not for an ordinary turn, and stops taking a core. */
static const double EAGER_SECONDS = 0.2;
enum { NAP_MICROSECONDS = 100 };

bool dax_read_line(const char *path, char *line, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, (int) size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    line[strcspn(line, "\n")] = '\0';
    return line[0] != '\0';
}

bool dax_random(void *bytes, size_t size, cause *why)
{
    while (getrandom(bytes, size, 0) != (ssize_t) size)
        if (errno != EINTR)
            return FAIL(why, "the kernel gives no random numbers: %s", strerror(errno));
    return true;
}

void dax_digest(uint8_t digest[DAX_UUID_BYTES], const void *bytes, size_t size)
{
    static const uuid_t space = "cxlmpi.identity";
    uuid_generate_sha1(digest, space, bytes, size);
}

dax_uuid_text dax_uuid_format(const uint8_t uuid[DAX_UUID_BYTES])
{
    dax_uuid_text result;
    uuid_unparse_lower(uuid, result.text);
    return result;
}

void dax_fetch(const coh_view *view, uint64_t offset, void *bytes, size_t size)
{
    coh_acquire(view, view->base + offset, size);
    memcpy(bytes, view->base + offset, size);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double) now.tv_sec + (double) now.tv_nsec * 1e-9;
}

dax_wait dax_wait_begin(const dax_options *options)
{
    return (dax_wait){ options, seconds_now() };
}

bool dax_wait_more(const dax_wait *wait)
{
    double waited = seconds_now() - wait->start;
    if (waited >= wait->options->lock_seconds)
        return false;
    if (wait->options->progress.call)
        wait->options->progress.call(wait->options->progress.context);
    else
        sched_yield();
    if (waited > EAGER_SECONDS)
        usleep(NAP_MICROSECONDS);
    return true;
}
