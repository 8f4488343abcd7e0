ACLOCAL_AMFLAGS = -I m4

# Installed files find each other by relative paths, so the tree can be moved.
relative = $(shell realpath -ms --relative-to='$(1)' '$(2)')
data_from_lib = $(call relative,$(libdir),$(pkgdatadir))

AM_CPPFLAGS = -D_GNU_SOURCE -DSG_VERSION='"$(PACKAGE_VERSION)"' \
    -DSG_DATA_FROM_LIBRARY='"$(data_from_lib)"' \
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

# $(call algorithm,NAME[,SHARED-SOURCES]) builds plugins/NAME for every back end.
algorithm = $(eval $(call sagitta_algorithm,$(1),plugins/$(1) $(2)))

$(call algorithm,ambiguity)
$(call algorithm,ccl)
$(call algorithm,material,plugins/transport)
$(call algorithm,measurements)
$(call algorithm,navigator,plugins/transport)
$(call algorithm,propagator,plugins/transport)
$(call algorithm,seed_tracks)
$(call algorithm,seeding)
$(call algorithm,simulate)
$(call algorithm,spacepoints)
$(call algorithm,track_finding,plugins/kalman)
$(call algorithm,track_fit,plugins/kalman)
$(call algorithm,track_hits)
$(call algorithm,track_params)
$(call algorithm,truth_tracks,plugins/kalman)

objects/cpu/plugins/propagator/pack_kernels.o: SAGITTA_CFLAGS += $(PACK_CFLAGS)

include plugins/hosts.am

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

EXTRA_DIST = LICENSE README.md abi bootstrap config core/include core/text docs \
    examples plugins python tests tools mk/module.mk mk/module.map \
    mk/plugin.mk.in share/sagitta.bash share/sagitta.pc.in

dist-hook:
	find '$(distdir)' \( -name __pycache__ -o -name .mypy_cache -o -name .deps \
	    -o -name .libs -o -name .dirstamp -o -name '*.l[oa]' -o -name '*.s[o]' \
	    -o -name '*.o' -o -name '*.log' -o -name '*.trs' \) -prune -exec rm -rf {} +
