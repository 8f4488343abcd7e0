# SAGITTA_HIP: HIP through hipcc for AMD's cards, or through nvcc for NVIDIA's.
AC_DEFUN([SAGITTA_HIP], [
AC_REQUIRE([SAGITTA_NVCC])
AC_ARG_WITH([hip],
    [AS_HELP_STRING([--with-hip@<:@=DIR@:>@],
        [build the hip back end @<:@default: if HIP works@:>@])],
    [], [with_hip=check])
AC_ARG_WITH([hip-platform],
    [AS_HELP_STRING([--with-hip-platform=amd|nvidia],
        [whose cards HIP is for @<:@default: that of the architectures; else
         nvidia if there is an nvcc and no AMD driver; else amd@:>@])])
AC_ARG_WITH([hip-arch],
    [AS_HELP_STRING([--with-hip-arch=LIST],
        [architectures, such as gfx908,gfx90a or 80,90
         @<:@default: those of this machine's cards; with none, gfx90a,gfx1030
         or those of CUDA@:>@])])
AC_ARG_VAR([HIPCC], [HIP compiler for AMD's cards])
AC_ARG_VAR([HIPFLAGS], [HIP compiler flags for AMD's cards])

AS_CASE([$with_hip_platform/$with_hip_arch],
    [amd/*|nvidia/*], [hip_vendor=$with_hip_platform],
    [/gfx*], [hip_vendor=amd],
    [/?*], [hip_vendor=nvidia],
    [/], [AS_IF([test -n "$NVCC" && test ! -e /dev/kfd],
              [hip_vendor=nvidia], [hip_vendor=amd])],
    [AC_MSG_ERROR([--with-hip-platform is $with_hip_platform, expected amd or nvidia])])
AS_IF([test "$with_hip" = check && test -n "$with_hip_platform$with_hip_arch"],
    [with_hip=yes])

AS_CASE([$with_hip],
    [no|yes|check], [hip_root=${ROCM_PATH:-/opt/rocm} hip_path=$PATH:$hip_root/bin],
    [hip_root=$with_hip hip_path=$with_hip/bin])
AC_PATH_PROG([HIPCC], [hipcc], [], [$hip_path])
AC_PATH_PROG([HIPCONFIG], [hipconfig], [], [${HIPCC%/*}:$hip_path])
AS_IF([test -n "$HIPCONFIG"], [hip_root=`HIP_PLATFORM=amd $HIPCONFIG --path`])

AS_IF([test "$with_hip" = no], [],
    [test $hip_vendor = amd && test -n "$HIPCC"], [
        hip_cards=`PATH=$hip_path:$PATH rocm_agent_enumerator 2>/dev/null |
            grep '^gfx@<:@1-9@:>@' | sort -u`
        hip_arch=`echo ${with_hip_arch:-${hip_cards:-gfx90a gfx1030}} | tr ' ' ,`
        # Targets from gfx10 on have wavefronts of 32 lanes.
        AS_CASE([$hip_arch], [*gfx1*], [hip_warp=32], [hip_warp=64])
        HIP_COMPILE="env HIP_PLATFORM=amd $HIPCC -x hip -std=c++17 ${HIPFLAGS--O3}\
`echo ",$hip_arch" | sed 's/,/ --offload-arch=/g'` -DSG_HIP_ARCHITECTURES=$hip_arch \
-DSG_HIP_WARP=$hip_warp -fPIC -fvisibility=hidden -Xarch_host -ffp-contract=off"
        HIP_LIBS="-lamdhip64 -lstdc++"
        AS_IF([test "$hip_root" != /usr],
            [HIP_LIBS="-L$hip_root/lib -Wl,-rpath,$hip_root/lib $HIP_LIBS"])
        SAGITTA_TRY_GPU([hip], [$HIP_COMPILE], [$HIP_LIBS])],
    [test $hip_vendor = nvidia && test -n "$NVCC"], [
        HIP_COMPILE="`sagitta_nvcc "${with_hip_arch:-$with_cuda_arch}"` -D__HIP_PLATFORM_NVIDIA__"
        AS_IF([test "$hip_root" != /usr && test -d "$hip_root/include"],
            [HIP_COMPILE="$HIP_COMPILE -isystem $hip_root/include"])
        HIP_LIBS=$cuda_libs
        SAGITTA_TRY_GPU([hip], [$HIP_COMPILE], [$HIP_LIBS])])
SAGITTA_ADD_BACKEND([hip],
    [hipcc and rocPRIM for AMD, or nvcc and HIP's headers for NVIDIA])
AS_IF([test "$have_hip" = yes], [AC_MSG_NOTICE([HIP platform: $hip_vendor])])
AC_SUBST([HIP_COMPILE])
AC_SUBST([HIP_LIBS])
AC_SUBST([HIP_VENDOR], [$hip_vendor])
])
