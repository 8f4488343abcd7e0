$(eval $(call sagitta_algorithm,truth_tracks,plugins/truth_tracks))
