$(eval $(call sagitta_host_module,acts_writer,plugins/acts_writer core/text/format.c))
