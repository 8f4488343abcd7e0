# SAGITTA_HDF5: finds a thread-safe HDF5. HDF5_LIBS stays empty without it.
AC_DEFUN([SAGITTA_HDF5], [
AC_ARG_WITH([hdf5],
    [AS_HELP_STRING([--with-hdf5],
        [build the HDF5 reader and writer @<:@default: if HDF5 is found@:>@])],
    [], [with_hdf5=check])
sagitta_hdf5=no
AS_IF([test "$with_hdf5" != no],
    [PKG_CHECK_MODULES([HDF5], [hdf5 >= 1.10.7], [
        sagitta_saved=$CPPFLAGS
        CPPFLAGS="$CPPFLAGS $HDF5_CFLAGS"
        AC_CHECK_DECL([H5_HAVE_THREADSAFE], [sagitta_hdf5=yes], [],
            [#include <hdf5.h>])
        CPPFLAGS=$sagitta_saved], [:])])
AS_IF([test "$sagitta_hdf5" = no], [
    HDF5_LIBS=
    AS_IF([test "$with_hdf5" = yes],
        [AC_MSG_ERROR([--with-hdf5 was given, but no thread-safe HDF5 of 1.10.7 or later was found])])])
])
