ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -DSG_VERSION='"$(PACKAGE_VERSION)"' \
    -I$(srcdir)/core/include -I$(srcdir)/core $(YAML_CFLAGS) $(JSON_CFLAGS) \
    $(ZLIB_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARNINGS)

include core/core.am

# Modules

SAGITTA_SRCDIR = $(srcdir)
SAGITTA_MODULE_DIR = modules
SAGITTA_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/plugins/include -I$(srcdir)/plugins
SAGITTA_CFLAGS = $(WARNINGS)
if WERROR
SAGITTA_NVCCFLAGS = -Werror=all-warnings
SAGITTA_CXXFLAGS = -Wall -Wextra -Wno-missing-field-initializers \
    -Wno-bitwise-instead-of-logical -Wno-parentheses -Werror
endif
-include mk/backends.mk
-include $(srcdir)/mk/module.mk

-include $(wildcard $(srcdir)/plugins/*/module.mk)

PRODUCT_MODULES = $(filter modules/%,$(SAGITTA_MODULES))

all-local: $(PRODUCT_MODULES)

# The library looks for modules in the folder "sagitta" beside itself.
EXTRA_sagitta_DEPENDENCIES = core/.libs/.modules
core/.libs/.modules: core/libsagitta.la
	@ln -sfn ../../modules core/.libs/sagitta && touch $@

include tests/tests.am

# Installation

install-exec-local: $(PRODUCT_MODULES)
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) $^ '$(DESTDIR)$(pkglibdir)'

# $(call install_tree,FROM,TO)
install_tree = (cd $(srcdir)/$(1) && find . -type f) | while read -r file; do \
    $(MKDIR_P) "$(DESTDIR)$(2)/$${file%/*}" && \
    $(INSTALL_DATA) "$(srcdir)/$(1)/$$file" "$(DESTDIR)$(2)/$$file" || exit; done

install-data-local:
	$(call install_tree,core/include,$(includedir))
	$(call install_tree,plugins/include,$(includedir))
	$(call install_tree,config,$(pkgdatadir)/config)

uninstall-local:
	rm -f $(patsubst modules/%,'$(DESTDIR)$(pkglibdir)/%',$(PRODUCT_MODULES))
	rm -rf '$(DESTDIR)$(pkgincludedir)' '$(DESTDIR)$(pkgdatadir)'

clean-local:
	rm -rf modules objects test-modules test-programs

EXTRA_DIST = LICENSE README.md bootstrap config core/include core/text docs \
    plugins tests mk/module.mk mk/module.map
