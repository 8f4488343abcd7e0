# $(call reader,NAME,SHARED SOURCES)
READER_TEXT = $(addprefix core/text/,csv.c csv_header.c csv_split.c \
    csv_value.c event_files.c file.c number.c)
reader = $(call sagitta_host_module,$(1),$(patsubst %,plugins/readers/%.c,$(1) \
    $(2)) $(READER_TEXT),$(ZLIB_LIBS))

$(eval $(call reader,trackml_detector,modules_builder trackml_modules))
$(eval $(call reader,trackml_events,cell_list event event_truth))
$(eval $(call reader,acts_events,cell_list event event_truth))
$(eval $(call reader,acts_cells,cell_list))
$(eval $(call reader,spacepoints_csv))
$(eval $(call sagitta_host_module,acts_digitization,$(addprefix \
    plugins/readers/,acts_digitization.c digitization.c modules_builder.c) \
    core/text/file.c core/text/json_file.c,$(ZLIB_LIBS) $(JSON_LIBS)))
