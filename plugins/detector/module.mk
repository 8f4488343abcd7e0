$(eval $(call sagitta_host_module,detector,plugins/detector plugins/geometry plugins/shapes core/text,$(ZLIB_LIBS) $(JSON_LIBS)))
