#include "tests/core/support/hosts.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void test_memory_create(test_memory *memory, size_t size, uint64_t seed)
{
    const char *parent = getenv("TMPDIR");
    *memory = (test_memory){ .size = size, .seed = seed };
    snprintf(memory->folder, sizeof memory->folder, "%s/cxlmpi-test-XXXXXX",
             parent ? parent : "/tmp");
    assert_non_null(mkdtemp(memory->folder));
    snprintf(memory->path, sizeof memory->path, "%s/pool", memory->folder);
    int file = open(memory->path, O_RDWR | O_CREAT, 0600);
    assert_int_equal(ftruncate(file, (off_t) size), 0);
    close(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void) status, (void) kind, (void) walk;
    return remove(path);
}

void test_memory_destroy(test_memory *memory)
{
    assert_int_equal(nftw(memory->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    assert_int_equal(memory->conflicts, 0);
}

static void count_conflict(void *context, size_t offset)
{
    (void) offset;
    __atomic_fetch_add(&((test_memory *) context)->conflicts, 1, __ATOMIC_RELAXED);
}

coh_options test_view_options(test_memory *memory, coh_mode mode)
{
    return (coh_options){ .mode = mode,
                          .strict = { .pool_path = memory->path,
                                      .seed = memory->seed * 4096 + memory->views_opened++,
                                      .conflict = count_conflict,
                                      .step = test_yield,
                                      .context = memory } };
}

void test_view_open(test_view *view, test_memory *memory, coh_mode mode, unsigned host)
{
    char name[16];
    cause why;
    snprintf(name, sizeof name, "host%u", host);
    int file = open(memory->path, O_RDWR);
    view->device = mmap(NULL, memory->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    assert_ptr_not_equal(view->device, MAP_FAILED);
    coh_options options = test_view_options(memory, mode);
    options.strict.host = name;
    if (!coh_open(&view->view, view->device, memory->size, &options, &why))
        fail_msg("%s", why.text);
}

void test_view_close(test_view *view)
{
    size_t size = view->view.size;
    coh_close(&view->view);
    munmap(view->device, size);
}
