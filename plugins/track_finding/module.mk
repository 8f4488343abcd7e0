$(eval $(call sagitta_algorithm,track_finding,plugins/track_finding plugins/kalman))
