# SAGITTA_EIGEN: finds Eigen's headers and a C++ compiler that takes them.
# EIGEN_LIBS stays empty without them.
AC_DEFUN([SAGITTA_EIGEN], [
AC_ARG_WITH([eigen],
    [AS_HELP_STRING([--with-eigen@<:@=FOLDER@:>@],
        [build the alignment, with the headers in FOLDER/Eigen @<:@default: if Eigen 3 is found@:>@])],
    [], [with_eigen=check])
AC_ARG_VAR([EIGEN_CXX], [the C++ compiler for Eigen (default: c++)])
: "${EIGEN_CXX=c++}"
AS_CASE([$with_eigen], [yes|no|check],
    [EIGEN_CFLAGS=`$PKG_CONFIG --cflags eigen3 2>/dev/null | sed 's/^-I/-isystem /'`],
    [EIGEN_CFLAGS="-isystem $with_eigen"])
sagitta_eigen=no
AS_IF([test "$with_eigen" != no], [
    AC_MSG_CHECKING([for Eigen])
    cat >conftest.cpp <<EOF
#include <Eigen/Core>
static_assert(EIGEN_VERSION_AT_LEAST(3, 3, 0));
EOF
    AS_IF([$EIGEN_CXX -std=c++17 $EIGEN_CFLAGS -fsyntax-only conftest.cpp \
        >&AS_MESSAGE_LOG_FD 2>&1], [sagitta_eigen=yes])
    rm -f conftest.cpp
    AC_MSG_RESULT([$sagitta_eigen])])
# Linked in, as the shared one would keep SYCL from loading its newer one.
EIGEN_LIBS="-Wl,-Bstatic -lstdc++ -Wl,-Bdynamic"
AS_IF([test "$sagitta_eigen" = no], [
    EIGEN_LIBS=
    AS_CASE([$with_eigen], [no|check], [],
        [AC_MSG_ERROR([--with-eigen was given, but $EIGEN_CXX cannot compile with Eigen 3.3 or later])])])
AC_SUBST([EIGEN_CFLAGS])
AC_SUBST([EIGEN_LIBS])
])
