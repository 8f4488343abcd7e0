$(eval $(call sagitta_algorithm,propagator,plugins/propagator plugins/transport))
