hdf5_module = $(if $(HDF5_LIBS),$(eval $(call sagitta_host_module,hdf5_$(1), \
    $(patsubst %,plugins/hdf5/%.c,$(1) session $(2)),$(HDF5_LIBS))))
$(call hdf5_module,writer)
$(call hdf5_module,reader,catalog datasets layout)
objects/cpu/plugins/hdf5/%.o: SAGITTA_CPPFLAGS += $(HDF5_CFLAGS:-I%=-isystem %)
