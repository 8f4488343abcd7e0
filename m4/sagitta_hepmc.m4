# SAGITTA_HEPMC: finds HepMC3 and a C++ compiler that links with it.
# HEPMC_LIBS stays empty without them.
AC_DEFUN([SAGITTA_HEPMC], [
AC_ARG_WITH([hepmc3],
    [AS_HELP_STRING([--with-hepmc3@<:@=PREFIX@:>@],
        [build the reader of generator events @<:@default: if HepMC3 is found@:>@])],
    [], [with_hepmc3=check])
AC_ARG_VAR([HEPMC_CXX], [the C++ compiler for HepMC3 (default: c++)])
: "${HEPMC_CXX=c++}"
HEPMC_CFLAGS=
HEPMC_LIBS=-lHepMC3
AS_CASE([$with_hepmc3], [yes|no|check], [], [
    HEPMC_CFLAGS="-isystem $with_hepmc3/include"
    HEPMC_LIBS="-L$with_hepmc3/lib -Wl,-rpath,$with_hepmc3/lib $HEPMC_LIBS"])
sagitta_hepmc=no
AS_IF([test "$with_hepmc3" != no], [
    AC_MSG_CHECKING([for HepMC3])
    cat >conftest.cpp <<EOF
#include <HepMC3/Setup.h>
int main() { return HepMC3::Setup::debug_level(); }
EOF
    AS_IF([$HEPMC_CXX -std=c++17 $HEPMC_CFLAGS conftest.cpp -o conftest \
        $HEPMC_LIBS >&AS_MESSAGE_LOG_FD 2>&1], [sagitta_hepmc=yes])
    rm -f conftest.cpp conftest
    AC_MSG_RESULT([$sagitta_hepmc])])
AS_IF([test "$sagitta_hepmc" = no], [
    HEPMC_LIBS=
    AS_CASE([$with_hepmc3], [no|check], [],
        [AC_MSG_ERROR([--with-hepmc3 was given, but $HEPMC_CXX cannot link with HepMC3])])])
AC_SUBST([HEPMC_CFLAGS])
AC_SUBST([HEPMC_LIBS])
])
