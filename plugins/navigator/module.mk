$(eval $(call sagitta_algorithm,navigator,plugins/navigator plugins/transport))
