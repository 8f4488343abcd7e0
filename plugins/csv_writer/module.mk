$(eval $(call sagitta_host_module,csv_writer,plugins/csv_writer core/text/format.c))
