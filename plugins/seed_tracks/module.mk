$(eval $(call sagitta_algorithm,seed_tracks,plugins/seed_tracks))
