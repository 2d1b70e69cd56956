/* Whether memory that is to become a pool holds anything. */
#ifndef CXLMPI_DAX_BLANK_H
#define CXLMPI_DAX_BLANK_H

#include "dax_alloc/device.h"
#include "dax_alloc/format.h"

/* Reads all of a file but its holes. Of a DAX device, which may be huge and slow, it reads both
 * ends and samples between. The cause says what it found. */
bool dax_is_blank(const dax_device *device, const dax_format_options *format, cause *why);

#endif
