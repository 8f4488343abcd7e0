$(eval $(call sagitta_algorithm,track_fit,plugins/track_fit plugins/kalman))
