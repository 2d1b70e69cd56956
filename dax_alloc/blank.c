#include "dax_alloc/blank.h"

#include "dax_alloc/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { HEAD_BYTES = 1 << 20, TAIL_BYTES = 256 << 10, SAMPLES = 128 };

#define FAMFS_MAGIC UINT64_C(0x87b282ff)

/* The marks of another host's format, which is about to start, are not data. */
static bool is_data(uint64_t word, uint64_t offset)
{
    return word != 0 && !(offset >= DAX_FORMAT_SPLITTER && offset < DAX_PAGE && dax_is_token(word));
}

/* Looks at whole pages. On failure `*found` is the offset of the first data. */
static bool range_is_blank(const dax_device *device, uint64_t from, uint64_t to, uint64_t *found)
{
    uint64_t words[DAX_PAGE / sizeof(uint64_t)];
    for (uint64_t page = from / DAX_PAGE * DAX_PAGE; page < to; page += DAX_PAGE) {
        dax_device_read(device, page, words, sizeof words);
        for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
            *found = page + i * sizeof *words;
            if (is_data(words[i], *found))
                return false;
        }
    }
    return true;
}

static bool file_is_blank(const dax_device *device, uint64_t *found)
{
    for (off_t from = 0;;) {
        off_t data = lseek(device->file, from, SEEK_DATA);
        if (data < 0)
            return errno == ENXIO || range_is_blank(device, 0, device->facts.size, found);
        from = lseek(device->file, data, SEEK_HOLE);
        if (from <= data)
            return range_is_blank(device, 0, device->facts.size, found);
        if (!range_is_blank(device, (uint64_t) data, (uint64_t) from, found))
            return false;
    }
}

static bool memory_is_blank(const dax_device *device, uint64_t *found)
{
    uint64_t size = device->direct.size;
    if (size <= HEAD_BYTES + TAIL_BYTES)
        return range_is_blank(device, 0, size, found);
    if (!range_is_blank(device, 0, HEAD_BYTES, found))
        return false;
    for (uint64_t i = 1; i < SAMPLES; i++)
        if (!range_is_blank(device, size / SAMPLES * i, size / SAMPLES * i + 1, found))
            return false;
    return range_is_blank(device, size - TAIL_BYTES, size, found);
}

static bool recognize(const dax_device *device, const dax_format_options *format, cause *name)
{
    uint64_t size = dax_is_file(&device->facts) ? device->facts.size : device->direct.size;
    uint64_t *head = calloc(1, HEAD_BYTES);
    if (!head)
        return false;
    size = size < HEAD_BYTES ? size : HEAD_BYTES;
    dax_device_read(device, 0, head, size);
    cause_set(name, "a famfs file system");
    bool known =
        head[0] == FAMFS_MAGIC || (format->recognize && format->recognize(head, size, name));
    free(head);
    return known;
}

bool dax_is_blank(const dax_device *device, const dax_format_options *format, cause *why)
{
    uint64_t found = 0;
    cause name;
    if (dax_is_file(&device->facts) ? file_is_blank(device, &found)
                                    : memory_is_blank(device, &found))
        return true;
    if (recognize(device, format, &name))
        return FAIL(why, "%s holds %s", device->path, name.text);
    return FAIL(why, "%s is not blank: it holds unknown data at offset %" PRIu64, device->path,
                found);
}
