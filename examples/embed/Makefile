# Needs Sagitta's lib/pkgconfig on PKG_CONFIG_PATH, unless pkg-config has it.

CFLAGS ?= -O2 -Wall -Wextra
CPPFLAGS += $(shell pkg-config --cflags sagitta)
LDLIBS += $(shell pkg-config --libs sagitta) -lm \
    -Wl,-rpath,$(shell pkg-config --variable=libdir sagitta)

embed: embed.c

.PHONY: check clean
check: embed
	./embed "$$($(shell pkg-config --variable=bindir sagitta)/sagitta path config/seeding.yaml)"

clean:
	rm -f embed
