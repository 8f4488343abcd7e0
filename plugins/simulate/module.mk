$(eval $(call sagitta_algorithm,simulate,plugins/simulate))
