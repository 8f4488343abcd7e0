# What the tests for CUDA, HIP and SYCL share. They compile and link but never
# run, so the build machine needs no GPU.

# SAGITTA_TRY_BACKEND(NAME, SOURCE, COMPILE, LINK, LIBS): sets have_NAME if a
# kernel and a C file make a module together.
AC_DEFUN([SAGITTA_TRY_BACKEND], [
AC_MSG_CHECKING([whether a $1 kernel builds])
cat >conftest-kernels.c <<\SAGITTA_END
$2
SAGITTA_END
echo 'int first(const int *p) { return *p; }' >conftest.c
AS_IF([(set -x
        $3 -I"$srcdir/core/include" -c conftest-kernels.c -o conftest-kernels.o &&
        $CC $CFLAGS -fPIC -c conftest.c -o conftest.o &&
        $4 -shared -o conftest.so conftest-kernels.o conftest.o \
            -Wl,--no-undefined $5 -lm) >&AS_MESSAGE_LOG_FD 2>&1],
    [have_$1=yes], [have_$1=no])
rm -f conftest-kernels.* conftest.c conftest.o conftest.so
AC_MSG_RESULT([$have_$1])
])

# SAGITTA_TRY_GPU(NAME, COMPILE, LIBS): the same for CUDA or HIP.
AC_DEFUN([SAGITTA_TRY_GPU], [SAGITTA_TRY_BACKEND([$1],
[@%:@include <sagitta/launch/gpu_api.h>
@%:@if SG_GPU_AMD
@%:@include <rocprim/rocprim_version.hpp>
@%:@else
@%:@include <cub/version.cuh>
@%:@endif
__global__ void kernel() {}
void launch() { kernel<<<1, 1>>>(); }], [$2], [$CC $CFLAGS $LDFLAGS], [$3])])

# SAGITTA_ADD_BACKEND(NAME, NEEDS): one that was asked for has to work.
AC_DEFUN([SAGITTA_ADD_BACKEND], [
AS_IF([test "$have_$1" = yes], [SAGITTA_BACKENDS="$SAGITTA_BACKENDS $1"],
    [test "$with_$1" != no && test "$with_$1" != check],
    [AC_MSG_ERROR([the $1 back end was asked for, but does not build; it needs $2 (see config.log)])])
])
