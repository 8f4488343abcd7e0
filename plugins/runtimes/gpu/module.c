/* The descriptor of the cuda and hip runtimes. */
#include "runtime_gpu.h"
#include <sagitta/plugin.h>

SG_MODULE(.kind = SG_KIND_RUNTIME, .name = "runtime",
          .help = "Devices, memory and streams of the " SG_BACKEND " back end.",
          .runtime = &gpu_runtime);
