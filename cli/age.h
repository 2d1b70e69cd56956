/* How long ago something in a pool happened. */
#ifndef CXLMPI_AGE_H
#define CXLMPI_AGE_H

#include <stdint.h>

typedef struct {
    char text[24];
} cli_age_text;

/* The seconds since a moment, which another host's clock may have put in the future. */
uint64_t cli_age(uint64_t moment);

/* Such as "3m05s". */
cli_age_text cli_age_format(uint64_t seconds);

#endif
