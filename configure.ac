AC_PREREQ([2.69])
AC_INIT([Sagitta], [0.1.0], [], [sagitta])
AC_CONFIG_SRCDIR([core/include/sagitta/plugin.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# Autoconf clears away core dumps with "rm -f core", and that is a folder here.
rm () {
    for word; do
        shift
        test "$word" = core || set -- "$@" "$word"
    done
    command rm "$@"
}

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([JSON], [json-c >= 0.15])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([DEFLATE], [libdeflate])
AC_SEARCH_LIBS([dlopen], [dl])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion \
-Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

# For the propagator's pack.h. The marks that GCC puts where it may reuse the
# stack keep it from turning branches into vector code.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#ifdef __clang__
#error
#endif]])], [PACK_CFLAGS='-fopenmp-simd -fstack-reuse=none'])
AC_SUBST([PACK_CFLAGS])

# Hidden from Automake, which would take make's functions for file names.
AC_SUBST([ALL_TESTS], ['$(script_tests) $(program_tests)'])

SAGITTA_BACKENDS=
SAGITTA_CUDA
SAGITTA_HIP
SAGITTA_SYCL
AC_SUBST([SAGITTA_BACKENDS])

SAGITTA_MPI
SAGITTA_HDF5
SAGITTA_HEPMC
SAGITTA_EIGEN
SAGITTA_ARROW

AC_CONFIG_FILES([Makefile mk/backends.mk])
AC_OUTPUT
AC_MSG_NOTICE([back ends: cpu$SAGITTA_BACKENDS])
