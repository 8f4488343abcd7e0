/* The `acts_events` source. */
#include "events/acts.h"

static const sg_param_t params[] = {
    SG_PATH(sg_acts_settings_t, path, SG_REQUIRED,
            "a folder of eventNNNNNNNNN-*.csv[.gz], or one of an event's "
            "files"),
    SG_ACTS_PARAMS};

static const sg_port_t ports[] = {SG_EVENT_PORTS};

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "acts_events",
          .help = "Reads ACTS events: cells, measurements or hits, and truth.",
          SG_VTABLE(.create = sg_acts_create, .destroy = sg_destroy_file_source,
                    SG_FILE_SOURCE, .read = sg_acts_read),
          SG_PORTS(ports), SG_PARAMS(sg_acts_settings_t, params));
