validate_common = plugins/validate/common plugins/drawing plugins/scan plugins/shapes
$(foreach name,validate_detector validate_navigation validate_material picture, \
    $(eval $(call sagitta_host_module,$(name),plugins/validate/$(name) $(validate_common))))
