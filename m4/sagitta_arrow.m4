# SAGITTA_ARROW: finds Arrow's C++ library with Parquet, and a compiler that links
# with it. ARROW_LIBS stays empty without them.
AC_DEFUN([SAGITTA_ARROW], [
AC_ARG_WITH([arrow],
    [AS_HELP_STRING([--with-arrow@<:@=PREFIX@:>@],
        [build the Parquet reader and writer @<:@default: if Arrow is found@:>@])],
    [], [with_arrow=check])
AC_ARG_VAR([ARROW_CXX], [the C++ compiler for Arrow (default: c++)])
: "${ARROW_CXX=c++}"
sagitta_prefix=
AS_CASE([$with_arrow], [no], [],
    [yes|check], [sagitta_prefix=`$PKG_CONFIG --variable=prefix parquet 2>/dev/null`],
    [sagitta_prefix=$with_arrow])
ARROW_CFLAGS=
ARROW_LIBS='-lparquet -larrow'
AS_CASE([$sagitta_prefix], [''|/usr], [], [
    ARROW_CFLAGS="-isystem $sagitta_prefix/include"
    ARROW_LIBS="-L$sagitta_prefix/lib -Wl,-rpath,$sagitta_prefix/lib $ARROW_LIBS"])
sagitta_arrow=no
AS_IF([test "$with_arrow" != no], [
    AC_MSG_CHECKING([for Arrow 19 or later with Parquet])
    cat >conftest.cpp <<EOF
#include <arrow/util/config.h>
#include <parquet/parquet_version.h>
static_assert(ARROW_VERSION_MAJOR >= 19);
int main() {}
EOF
    AS_IF([$ARROW_CXX -std=c++20 $ARROW_CFLAGS conftest.cpp -o conftest \
        $ARROW_LIBS >&AS_MESSAGE_LOG_FD 2>&1], [sagitta_arrow=yes])
    rm -f conftest.cpp conftest
    AC_MSG_RESULT([$sagitta_arrow])])
AS_IF([test "$sagitta_arrow" = no], [
    ARROW_LIBS=
    AS_CASE([$with_arrow], [no|check], [],
        [AC_MSG_ERROR([--with-arrow was given, but $ARROW_CXX cannot link with Arrow and Parquet])])])
# A process has one library of each name. conda-forge's Arrow needs newer ones than
# the system's, which HDF5 or a back end would load, so the command loads them first.
ARROW_FIRST=
AS_IF([test "$sagitta_arrow" = yes && test -n "$ARROW_CFLAGS"], [
    for sagitta_name in libstdc++.so.6 libssl.so.3 libcrypto.so.3; do
        AS_IF([test -f "$sagitta_prefix/lib/$sagitta_name"],
            [ARROW_FIRST="$ARROW_FIRST,$sagitta_prefix/lib/$sagitta_name"])
    done])
AS_IF([test -n "$ARROW_FIRST"], [ARROW_FIRST="-Wl,-rpath,$sagitta_prefix/lib \
-Wl,--push-state,--no-as-needed$ARROW_FIRST,--pop-state"])
AC_SUBST([ARROW_FIRST])
AC_SUBST([ARROW_CFLAGS])
AC_SUBST([ARROW_LIBS])
])
