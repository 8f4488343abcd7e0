# SAGITTA_PLUGIN([MINIMUM-VERSION])
#
# Finds an installed Sagitta through pkg-config, or fails. Substitutes
#   SAGITTA_CFLAGS, SAGITTA_LIBS   for programs that embed it
#   SAGITTA_KIT_CFLAGS, SAGITTA_KIT_LIBS
#                                  for modules that use the kit; empty without
#                                  the headers of zlib and json-c
#   SAGITTA_MAKEFILE               the make fragment that builds modules
#   SAGITTA_MODULEDIR              where it looks for installed modules
AC_DEFUN([SAGITTA_PLUGIN], [
PKG_CHECK_MODULES([SAGITTA], [sagitta >= m4_default([$1], [0])])
PKG_CHECK_MODULES([SAGITTA_KIT], [sagitta-kit], [], [:])
PKG_CHECK_VAR([SAGITTA_MAKEFILE], [sagitta], [makefile])
PKG_CHECK_VAR([SAGITTA_MODULEDIR], [sagitta], [moduledir])
])
