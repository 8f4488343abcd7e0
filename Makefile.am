ACLOCAL_AMFLAGS = -I m4

# Installed files find each other by relative paths, so the tree can be moved.
relative = $(shell realpath -ms --relative-to='$(1)' '$(2)')
data_from_lib = $(call relative,$(libdir),$(pkgdatadir))

public_cppflags = -D_GNU_SOURCE -DSG_VERSION='"$(PACKAGE_VERSION)"' \
    -I$(srcdir)/core/include -I$(srcdir)/plugins/include $(JSON_CFLAGS) \
    $(ZLIB_CFLAGS)
AM_CPPFLAGS = $(public_cppflags) -DSG_DATA_FROM_LIBRARY='"$(data_from_lib)"' \
    -I$(srcdir)/core $(YAML_CFLAGS) $(DEFLATE_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARNINGS)

include core/core.am

# Modules

SAGITTA_SRCDIR = $(srcdir)
SAGITTA_MODULE_DIR = modules
# A module sees neither the core's private headers nor another module.
SAGITTA_CPPFLAGS = $(public_cppflags) -I$(srcdir)/plugins/lib
SAGITTA_CFLAGS = $(WARNINGS)
if WERROR
SAGITTA_NVCCFLAGS = -Werror=all-warnings
SAGITTA_CXXFLAGS = -Wall -Wextra -Wno-missing-field-initializers \
    -Wno-bitwise-instead-of-logical -Wno-parentheses -Werror
endif
-include mk/backends.mk
-include $(srcdir)/mk/module.mk

include plugins/plugins.am

PRODUCT_MODULES = $(filter modules/%,$(SAGITTA_MODULES))

all-local: $(PRODUCT_MODULES)

include tests/tests.am

# The modules of one back end: make backend-modules BACKEND=hip
.PHONY: backend-modules bench
backend-modules: $(filter modules/$(BACKEND)_% modules/%_$(BACKEND).so,$(SAGITTA_MODULES))

bench: all
	python3 -B $(srcdir)/tools/bench.py ./sagitta \
	    "$${SAGITTA_DATA:-$(srcdir)/../shared}" bench $(BENCH_FLAGS)

include share/install.am

clean-local:
	rm -rf modules objects test-modules test-programs fuzz core/share

EXTRA_DIST = CHANGELOG.md LICENSE README.md abi bootstrap config core/include detectors docs \
    examples plugins pyproject.toml python tests tools mk/module.mk mk/module.map \
    mk/plugin.mk.in share/sagitta.bash share/sagitta.pc.in \
    share/sagitta-kit.pc.in

dist-hook:
	find '$(distdir)' \( -name __pycache__ -o -name .mypy_cache -o -name .deps \
	    -o -name .libs -o -name .dirstamp -o -name '*.l[oa]' -o -name '*.s[o]' \
	    -o -name '*.o' -o -name '*.log' -o -name '*.trs' \) -prune -exec rm -rf {} +
