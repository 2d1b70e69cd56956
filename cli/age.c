#include "cli/age.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

uint64_t cli_age(uint64_t moment)
{
    uint64_t now = (uint64_t) time(NULL);
    return now > moment ? now - moment : 0;
}

cli_age_text cli_age_format(uint64_t seconds)
{
    cli_age_text age;
    uint64_t minutes = seconds / 60, hours = minutes / 60;
    if (minutes == 0)
        snprintf(age.text, sizeof age.text, "%" PRIu64 "s", seconds);
    else if (hours == 0)
        snprintf(age.text, sizeof age.text, "%" PRIu64 "m%02" PRIu64 "s", minutes, seconds % 60);
    else if (hours < 24)
        snprintf(age.text, sizeof age.text, "%" PRIu64 "h%02" PRIu64 "m", hours, minutes % 60);
    else
        snprintf(age.text, sizeof age.text, "%" PRIu64 "d%02" PRIu64 "h", hours / 24, hours % 24);
    return age;
}
