$(eval $(call sagitta_algorithm,ccl,plugins/ccl))
