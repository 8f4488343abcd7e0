# `make` builds sensor_count.so, and a module for each other back end at hand.

SAGITTA ?= $(or $(shell command -v sagitta),$(shell \
    pkg-config --variable=bindir sagitta)/sagitta)
include $(or $(shell $(SAGITTA) path mk/plugin.mk),$(error \
    cannot find Sagitta; put it on the PATH, or set SAGITTA))

$(eval $(call sagitta_algorithm,sensor_count,plugin.c kernels.c))

all: $(SAGITTA_MODULES)

check: all
	SAGITTA='$(SAGITTA)' sh test.sh
	'$(SAGITTA)' verify ./sensor_count.so workflow.yaml
