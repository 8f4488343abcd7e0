$(eval $(call sagitta_host_module,demo_detector,plugins/demo/demo_detector.c \
    plugins/readers/modules_builder.c))
$(eval $(call sagitta_host_module,demo_events,plugins/demo/demo_events.c \
    plugins/demo/deposit.c plugins/readers/cell_list.c))
