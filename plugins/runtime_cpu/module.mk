$(eval $(call sagitta_host_module,runtime_cpu,plugins/runtime_cpu))
