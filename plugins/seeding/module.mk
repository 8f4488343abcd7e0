$(eval $(call sagitta_algorithm,seeding,plugins/seeding))
