$(eval $(call sagitta_algorithm,spacepoints,plugins/spacepoints))
