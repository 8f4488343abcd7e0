$(eval $(call sagitta_algorithm,measurements,plugins/measurements))
