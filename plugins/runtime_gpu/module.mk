RUNTIME_GPU_SOURCES = $(addprefix plugins/runtime_gpu/, \
    module.c devices.cpp runtime.cpp primitives.cpp small.cpp)
$(foreach b,$(filter cuda hip,$(SAGITTA_BACKENDS)),$(eval $(call \
    sagitta_module,$(SAGITTA_MODULE_DIR)/runtime_$(b).so,$(b),$(RUNTIME_GPU_SOURCES))))
