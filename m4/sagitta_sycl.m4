# SAGITTA_SYCL: finds a DPC++ compiler, which also links the sycl modules.
AC_DEFUN([SAGITTA_SYCL], [
AC_ARG_WITH([sycl],
    [AS_HELP_STRING([--with-sycl@<:@=DIR@:>@],
        [build the sycl back end @<:@default: if icpx works@:>@])],
    [], [with_sycl=check])
AC_ARG_WITH([sycl-warp],
    [AS_HELP_STRING([--with-sycl-warp=N],
        [lanes in a sub-group: 16, 32 or 64 @<:@default: 32@:>@])],
    [], [with_sycl_warp=32])
AC_ARG_VAR([SYCLCXX], [SYCL compiler])
AC_ARG_VAR([SYCLFLAGS], [SYCL compiler flags, such as -fsycl-targets])

AS_CASE([$with_sycl_warp], [16|32|64], [],
    [AC_MSG_ERROR([--with-sycl-warp is $with_sycl_warp, expected 16, 32 or 64])])
AS_CASE([$with_sycl],
    [no|yes|check], [sycl_path=$PATH:/opt/intel/oneapi/compiler/latest/bin],
    [sycl_path=$with_sycl/bin])
AC_PATH_PROG([SYCLCXX], [icpx], [], [$sycl_path])
AS_IF([test "$with_sycl" != no && test -n "$SYCLCXX"], [
    sycl_lib=`$SYCLCXX -print-file-name=libsycl.so`
    sycl_lib=`readlink -f "${sycl_lib%/*}"`
    # The compiler's default is fast math, which reorders sums. Split by kernel,
    # a module's first run compiles only the kernels that it launches.
    SYCL_LINK="$SYCLCXX -fsycl ${SYCLFLAGS--O2} -ffp-model=precise \
-ffp-contract=off -Wno-overriding-option -fsycl-device-code-split=per_kernel"
    SYCL_COMPILE="$SYCL_LINK -x c++ -std=c++17 -DSG_SYCL_WARP=$with_sycl_warp \
-fPIC -fvisibility=hidden"
    SYCL_LIBS="-Wl,-rpath,$sycl_lib"
    SAGITTA_TRY_BACKEND([sycl], [@%:@include <sycl/queue.hpp>
void launch(sycl::queue &queue) { queue.single_task(@<:@@:>@ {}); }],
        [$SYCL_COMPILE], [$SYCL_LINK $LDFLAGS], [$SYCL_LIBS])])
# AMD's library loads libstdc++.so, and SYCL's own copy serves both.
AS_IF([test "$have_sycl/$hip_vendor" = yes/amd && test -f "$sycl_lib/libstdc++.so.6"],
    [HIP_LIBS="-Wl,--no-as-needed $HIP_LIBS $SYCL_LIBS"])
SAGITTA_ADD_BACKEND([sycl], [icpx, and CFLAGS that it can link])
AC_SUBST([SYCL_COMPILE])
AC_SUBST([SYCL_LINK])
AC_SUBST([SYCL_LIBS])
])
