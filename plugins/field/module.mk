$(eval $(call sagitta_host_module,field,plugins/field core/text,$(ZLIB_LIBS) $(JSON_LIBS)))
