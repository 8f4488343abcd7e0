/* HIP's headers on an NVIDIA toolkit that is newer than they are.
 *
 * They wrap calls and fields that CUDA 13 has changed or removed. Sagitta uses
 * none of those, so while the headers are read each has a stand-in that
 * reports "not supported". */
#ifndef SAGITTA_LAUNCH_HIP_NVIDIA_H
#define SAGITTA_LAUNCH_HIP_NVIDIA_H

#include <cuda.h>
#include <cuda_runtime.h>
#include <hip/hip_version.h>

#if CUDART_VERSION >= 13000 && HIP_VERSION_MAJOR < 7

struct sg_cuda_12_properties : cudaDeviceProp {
    int clockRate = 0, memoryClockRate = 0, computeMode = 0;
    int cooperativeMultiDeviceLaunch = 0, kernelExecTimeoutEnabled = 0;
};
template <class, int, cudaTextureReadMode> struct texture;

#define cudaDeviceProp sg_cuda_12_properties
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrMax
#define cuCtxCreate_v4(...) CUDA_ERROR_NOT_SUPPORTED
#define cudaBindTexture(...) cudaErrorNotSupported
#define cudaBindTexture2D(...) cudaErrorNotSupported
#define cudaBindTextureToArray(...) cudaErrorNotSupported
#define cudaUnbindTexture(...) cudaErrorNotSupported
#define cudaGetTextureAlignmentOffset(...) cudaErrorNotSupported
#define cudaLaunchCooperativeKernelMultiDevice(...) cudaErrorNotSupported
#define cudaStreamGetCaptureInfo_v2(...) cudaErrorNotSupported
#define cudaMemAdvise(...) cudaErrorNotSupported
#define cudaMemPrefetchAsync(...) cudaErrorNotSupported
#define cudaGraphAddDependencies(...) cudaErrorNotSupported
#define cudaGraphRemoveDependencies(...) cudaErrorNotSupported
#define cudaGraphGetEdges(...) cudaErrorNotSupported
#define cudaGraphNodeGetDependencies(...) cudaErrorNotSupported
#define cudaGraphNodeGetDependentNodes(...) cudaErrorNotSupported
#define cudaStreamUpdateCaptureDependencies(...) cudaErrorNotSupported

#include <hip/hip_runtime.h>

/* These still exist, in their new form. */
#undef cudaDeviceProp
#undef cuCtxCreate_v4
#undef cudaMemAdvise
#undef cudaMemPrefetchAsync
#undef cudaGraphAddDependencies
#undef cudaGraphRemoveDependencies
#undef cudaGraphGetEdges
#undef cudaGraphNodeGetDependencies
#undef cudaGraphNodeGetDependentNodes
#undef cudaStreamUpdateCaptureDependencies

#else
#include <hip/hip_runtime.h>
#endif

#endif
