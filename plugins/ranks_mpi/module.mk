$(if $(MPI_LIBS),$(eval $(call sagitta_host_module,ranks_mpi,plugins/ranks_mpi,$(MPI_LIBS))))
objects/cpu/plugins/ranks_mpi/%.o: SAGITTA_CPPFLAGS += $(MPI_CFLAGS:-I%=-isystem %)
