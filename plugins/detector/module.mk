$(eval $(call sagitta_host_module,detector,plugins/detector plugins/shapes core/text,$(ZLIB_LIBS) $(JSON_LIBS)))
