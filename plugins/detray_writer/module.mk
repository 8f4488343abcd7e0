$(eval $(call sagitta_host_module,detray_writer,plugins/detray_writer plugins/shapes core/text,$(ZLIB_LIBS) $(JSON_LIBS)))
