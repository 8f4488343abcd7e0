# `make` builds polar_hits.so, which runs on the host with any back end.

SAGITTA ?= $(or $(shell command -v sagitta),$(shell \
    pkg-config --variable=bindir sagitta)/sagitta)
include $(or $(shell $(SAGITTA) path mk/plugin.mk),$(error \
    cannot find Sagitta; put it on the PATH, or set SAGITTA))

$(eval $(call sagitta_host_module,polar_hits,plugin.c))

all: $(SAGITTA_MODULES)

check: all
	SAGITTA='$(SAGITTA)' sh test.sh
