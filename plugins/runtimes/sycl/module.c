/* The descriptor of the sycl runtime. */
#include "runtime_sycl.h"
#include <sagitta/plugin.h>

SG_MODULE(.kind = SG_KIND_RUNTIME, .name = "runtime",
          .help = "Devices, memory and streams of the sycl back end.",
          .runtime = &sycl_runtime);
