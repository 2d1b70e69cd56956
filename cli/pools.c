#include "cli/pools.h"

#include "dax_alloc/system.h"

void cli_json_header(json_object *object, const dax_header *header)
{
    cli_json_text(object, "uuid", dax_uuid_format(header->uuid).text);
    cli_json_count(object, "version", header->version);
    cli_json_count(object, "created", header->created);
    cli_json_text(object, "coherence", coh_mode_names[header->mode]);
    cli_json_count(object, "size", header->size);
    cli_json_count(object, "capacity", header->size - header->data_offset);
    cli_json_count(object, "job_cap", header->job_cap);
    cli_json_count(object, "max_hosts", header->seats - DAX_SPARE_SEATS);
}
