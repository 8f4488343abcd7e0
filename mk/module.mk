# GNU make rules that build Sagitta modules, for every back end at hand.
#
#   $(eval $(call sagitta_algorithm,NAME,SOURCES[,LIBS]))
#   $(eval $(call sagitta_host_module,NAME,SOURCES[,LIBS]))
#
# SOURCES are C files or folders of them, relative to SAGITTA_SRCDIR. Files
# named *kernels.c go through the back end's compiler, and the rest through CC.
# An algorithm gives NAME.so and BACKEND_NAME.so in SAGITTA_MODULE_DIR; a host
# module gives NAME.so alone. SAGITTA_MODULES collects the files' names.
#
# Each BACKEND in SAGITTA_BACKENDS has three variables: SAGITTA_COMPILE_BACKEND,
# SAGITTA_LINK_BACKEND and SAGITTA_LIBS_BACKEND.

SAGITTA_SRCDIR ?= .
SAGITTA_MODULE_DIR ?= .
SAGITTA_OBJECT_DIR ?= objects
SAGITTA_MKDIR := $(dir $(lastword $(MAKEFILE_LIST)))

# Without contraction, results are the same on every instruction set.
SAGITTA_COMPILE_cpu = $(CC) -std=c11 -fPIC -fvisibility=hidden \
    -ffp-contract=off -fno-math-errno -fno-trapping-math $(SAGITTA_CFLAGS) \
    $(CFLAGS)
SAGITTA_LINK_cpu = $(CC) $(CFLAGS) $(LDFLAGS)
SAGITTA_LIBS_cpu =

sagitta_say = $(if $(filter 1,$(V)),,@echo '  $(1) $@';)
sagitta_sources = $(foreach s,$(1),$(if $(suffix $(s)),$(s),$(patsubst \
    $(SAGITTA_SRCDIR)/%,%,$(sort $(wildcard $(SAGITTA_SRCDIR)/$(s)/*.c)))))
sagitta_objects = $(foreach s,$(call sagitta_sources,$(2)), \
    $(SAGITTA_OBJECT_DIR)/$(1)/$(basename $(s)).o)
sagitta_compile = $(SAGITTA_CPPFLAGS) $(CPPFLAGS) -DSG_BACKEND='"$(1)"' \
    -MMD -MP -MF $(@:.o=.d) -c $< -o $@

# Not a pattern rule for %kernels.c, which would miss a plain kernels.c.
sagitta_compiler = $(if $(filter %kernels.c,$<),$(call sagitta_say,KERNEL  ) \
    $(SAGITTA_COMPILE_$(1)) $(SAGITTA_KERNEL_FLAGS_$(1)),$(call \
    sagitta_say,CC      )$(SAGITTA_COMPILE_cpu))

define sagitta_backend_rules
$(SAGITTA_OBJECT_DIR)/$(1)/%.o: $(SAGITTA_SRCDIR)/%.c
	@mkdir -p $$(@D)
	$$(call sagitta_compiler,$(1)) $$(call sagitta_compile,$(1))
$(SAGITTA_OBJECT_DIR)/$(1)/%.o: $(SAGITTA_SRCDIR)/%.cpp
	@mkdir -p $$(@D)
	$$(call sagitta_say,CXX     )$$(SAGITTA_COMPILE_$(1)) \
	    $$(call sagitta_compile,$(1))
endef
$(foreach b,cpu $(SAGITTA_BACKENDS),$(eval $(call sagitta_backend_rules,$(b))))

# $(call sagitta_module,FILE,BACKEND,SOURCES,LIBS)
define sagitta_module
SAGITTA_MODULES += $(1)
$(1): $(call sagitta_objects,$(2),$(3)) $(filter %.a,$(4))
	@mkdir -p $$(@D)
	$$(call sagitta_say,MODULE  )$$(SAGITTA_LINK_$(2)) -shared -o $$@ \
	    $$(filter %.o,$$^) -Wl,--no-undefined \
	    -Wl,--version-script=$(SAGITTA_MKDIR)module.map \
	    $(4) $$(SAGITTA_LIBS_$(2)) -lm
-include $(patsubst %.o,%.d,$(call sagitta_objects,$(2),$(3)))

endef

sagitta_host_module = \
    $(call sagitta_module,$(SAGITTA_MODULE_DIR)/$(1).so,cpu,$(2),$(3))
sagitta_algorithm = $(sagitta_host_module)$(foreach b,$(SAGITTA_BACKENDS), \
    $(call sagitta_module,$(SAGITTA_MODULE_DIR)/$(b)_$(1).so,$(b),$(2),$(3)))
