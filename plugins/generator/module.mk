$(eval $(call sagitta_host_module,generator,plugins/generator))
