$(eval $(call sagitta_host_module,tracks,plugins/tracks core/text,$(ZLIB_LIBS) $(JSON_LIBS)))
