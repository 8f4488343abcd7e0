$(if $(filter sycl,$(SAGITTA_BACKENDS)),$(eval $(call \
    sagitta_module,$(SAGITTA_MODULE_DIR)/runtime_sycl.so,sycl,$(addprefix \
    plugins/runtime_sycl/,module.c devices.cpp runtime.cpp primitives.cpp))))
