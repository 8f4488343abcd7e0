$(eval $(call sagitta_algorithm,track_params,plugins/track_params))
