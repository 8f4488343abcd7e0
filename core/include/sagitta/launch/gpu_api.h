/* CUDA and HIP name their calls alike: SG_GPU_API(Malloc) is cudaMalloc or
 * hipMalloc. SG_GPU_AMD tells the two platforms of HIP apart. */
#ifndef SAGITTA_LAUNCH_GPU_API_H
#define SAGITTA_LAUNCH_GPU_API_H

#if defined(__HIP__) || defined(__HIP_PLATFORM_NVIDIA__)
#define SG_GPU_HIP 1
#define SG_GPU_API(name) hip##name
#else
#define SG_GPU_HIP 0
#define SG_GPU_API(name) cuda##name
#endif

#if defined(__HIP__) && !defined(__CUDACC__)
#define SG_GPU_AMD 1
#else
#define SG_GPU_AMD 0
#endif

#if SG_GPU_AMD
#include <hip/hip_runtime.h>
#elif SG_GPU_HIP
#include <sagitta/launch/hip_nvidia.h>
#else
#include <cuda_runtime.h>
#endif

typedef SG_GPU_API(Error_t) sg_gpu_result_t;
typedef SG_GPU_API(Stream_t) sg_gpu_stream_t;

#endif
