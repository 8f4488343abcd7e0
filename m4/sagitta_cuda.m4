# SAGITTA_CUDA: finds an nvcc that compiles and links a kernel. Nothing is run,
# so the build machine needs no GPU.
AC_DEFUN([SAGITTA_CUDA], [
AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
        [build the cuda back end @<:@default: if nvcc works@:>@])],
    [], [with_cuda=check])
AC_ARG_WITH([cuda-arch],
    [AS_HELP_STRING([--with-cuda-arch=LIST],
        [compute capabilities, such as 80,90; newer cards use the PTX of the
         last @<:@default: 90@:>@])],
    [], [with_cuda_arch=90])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])

have_cuda=no
AS_CASE([$with_cuda],
    [no], [NVCC=],
    [yes|check], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
AS_IF([test -n "$NVCC"], [
    : "${NVCCFLAGS=-O3}"
    CUDA_ARCH_FLAGS=
    for arch in `echo "$with_cuda_arch" | sed 's/sm_//g; s/,/ /g'`; do
        CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=sm_$arch"
    done
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=compute_$arch"
    cuda_root=`readlink -f "$NVCC" | sed 's,/bin/[[^/]]*$,,'`
    CUDA_LIBS="-L$cuda_root/lib64 -L$cuda_root/lib -lcudart_static -lstdc++ -ldl -lrt -lpthread"
    AC_MSG_CHECKING([whether $NVCC builds a kernel])
    echo '__global__ void k() {} int main() { k<<<1, 1>>>(); }' >conftest.cu
    AS_IF([$NVCC $NVCCFLAGS $CUDA_ARCH_FLAGS -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1 &&
           $CC conftest.o -o conftest $CUDA_LIBS >&AS_MESSAGE_LOG_FD 2>&1],
        [have_cuda=yes])
    rm -f conftest.cu conftest.o conftest
    AC_MSG_RESULT([$have_cuda])])
AS_IF([test $have_cuda = yes], [SAGITTA_BACKENDS="$SAGITTA_BACKENDS cuda"],
    [test "$with_cuda" != no && test "$with_cuda" != check],
    [AC_MSG_ERROR([--with-cuda was given, but no working nvcc was found; see config.log])])
AC_SUBST([CUDA_ARCH_FLAGS])
AC_SUBST([CUDA_LIBS])
])
