# SAGITTA_MPI: finds Open MPI. MPI_LIBS stays empty without it.
AC_DEFUN([SAGITTA_MPI], [
AC_ARG_WITH([mpi],
    [AS_HELP_STRING([--with-mpi],
        [build the module for mpirun @<:@default: if Open MPI is found@:>@])],
    [], [with_mpi=check])
AS_IF([test "$with_mpi" != no],
    [PKG_CHECK_MODULES([MPI], [ompi-c], [],
        [AS_IF([test "$with_mpi" != check],
            [AC_MSG_ERROR([--with-mpi was given, but Open MPI was not found])])])])
])
