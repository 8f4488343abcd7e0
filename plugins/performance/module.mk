$(eval $(call sagitta_host_module,performance,plugins/performance plugins/drawing/page.c core/base/json.c,$(JSON_LIBS)))
