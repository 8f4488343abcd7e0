$(eval $(call sagitta_algorithm,ambiguity,plugins/ambiguity))
