$(eval $(call sagitta_algorithm,track_hits,plugins/track_hits))
