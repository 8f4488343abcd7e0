$(eval $(call sagitta_algorithm,material,plugins/material plugins/transport))
