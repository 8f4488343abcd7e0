# SAGITTA_NVCC: finds nvcc and its libraries, which HIP on NVIDIA uses too.
AC_DEFUN([SAGITTA_NVCC], [
AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
        [build the cuda back end @<:@default: if nvcc works@:>@])],
    [], [with_cuda=check])
AC_ARG_WITH([cuda-arch],
    [AS_HELP_STRING([--with-cuda-arch=LIST],
        [compute capabilities, such as 80,90; newer cards use the PTX of the
         highest @<:@default: those of this machine's cards; with none, 75,80,90@:>@])])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])

AS_CASE([$with_cuda],
    [no|yes|check], [cuda_path=$PATH:/usr/local/cuda/bin],
    [cuda_path=$with_cuda/bin])
AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
: "${NVCCFLAGS=-O3}"
# The nvcc on the PATH may be a script that starts the real one, so ask it.
cuda_root=`${NVCC:-:} $NVCCFLAGS --dryrun -x cu -c /dev/null 2>&1 |
    sed -n 's,^.* _HERE_=\(.*\)/bin$,\1,p'`
# A process gets the first libstdc++.so that is asked for, and SYCL may need a
# newer one than the system's. So these modules ask for none.
cuda_cxx=`$CC -print-file-name=libstdc++.a`
test -f "$cuda_cxx" || cuda_cxx=-lstdc++
cuda_libs="-L$cuda_root/lib64 -L$cuda_root/lib -lcudart_static $cuda_cxx -ldl -lrt -lpthread"

# A card that is newer than nvcc takes the newest that it knows, and one that is
# too old for it is left out.
AS_IF([test -z "$with_cuda_arch" && test -n "$NVCC"], [
    cuda_known=`$NVCC $NVCCFLAGS --list-gpu-arch 2>/dev/null | sed -n 's/^compute_\(@<:@0-9@:>@*\)$/\1/p' | sort -n`
    for card in `nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed -n 's/^\(@<:@0-9@:>@*\)\.\(@<:@0-9@:>@\) *$/\1\2/p' | sort -nu`; do
        cuda_best=
        for arch in $cuda_known; do
            test "$arch" -gt "$card" || cuda_best=$arch
        done
        test -z "$cuda_best" ||
            with_cuda_arch=${with_cuda_arch:+$with_cuda_arch,}$cuda_best
    done])
: "${with_cuda_arch:=75,80,90}"

# Prints the command that compiles for a list of compute capabilities.
sagitta_nvcc () {
    flags=
    for arch in `echo "$[]1" | sed 's/sm_//g' | tr ', ' '\n\n' | sort -nu`; do
        flags="$flags -gencode=arch=compute_$arch,code=sm_$arch"
    done
    echo "$NVCC -x cu -std=c++17 $NVCCFLAGS$flags" \
        "-gencode=arch=compute_$arch,code=compute_$arch" \
        "-Xcompiler=-fPIC,-fvisibility=hidden,-ffp-contract=off"
}
])

AC_DEFUN([SAGITTA_CUDA], [
AC_REQUIRE([SAGITTA_NVCC])
AS_IF([test "$with_cuda" != no && test -n "$NVCC"], [
    CUDA_COMPILE=`sagitta_nvcc "$with_cuda_arch"`
    CUDA_LIBS=$cuda_libs
    SAGITTA_TRY_GPU([cuda], [$CUDA_COMPILE], [$CUDA_LIBS])])
SAGITTA_ADD_BACKEND([cuda], [nvcc and CUB])
AS_IF([test "$have_cuda" = yes], [AC_MSG_NOTICE([CUDA architectures: $with_cuda_arch])])
AC_SUBST([CUDA_COMPILE])
AC_SUBST([CUDA_LIBS])
])
