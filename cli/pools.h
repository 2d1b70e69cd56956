/* What the commands that look after pools share. */
#ifndef CXLMPI_CLI_POOLS_H
#define CXLMPI_CLI_POOLS_H

#include "cli/command.h"
#include "dax_alloc/pool_state.h"

/* Adds what a pool was formatted with. */
void cli_json_header(json_object *object, const dax_header *header);

#endif
