/* Finding and loading modules. A loaded module stays for the life of the
 * process, as GPU libraries do not survive being unloaded. */
#ifndef SG_MODULE_LOADER_H
#define SG_MODULE_LOADER_H

#include "base/heap.h"

#include <sagitta/extensions.h>
#include <sagitta/plugin.h>

/* A descriptor, checked, and copied into structs of today's sizes. */
typedef struct {
    const char *path;
    bool is_own; /* in the folder of the installed modules */
    sg_module_t about;
    sg_vtable_t vtable;
    const sg_learning_t *learning; /* of a sink that learns */
    sg_runtime_t runtime;
} module_t;

extern const char *const known_backends[4];

/* The folder of this library, into a buffer of PATH_MAX bytes. */
void library_folder(char *folder);

/* "BACKEND_NAME.so", or "NAME.so" for cpu. NAME may have a folder in front. */
char *module_file(sg_heap_t *heap, const char *backend, const char *name);
/* The name of the plugin in a file, without its back end and ".so". */
char *module_plugin(sg_heap_t *heap, const char *file);
const char *base_name(const char *path);
bool is_module_file(const char *name);

/* `file` is a path if it has a slash, and else is searched for. */
bool module_exists(const char *file);
sg_status_t module_load(sg_heap_t *heap, const char *file, module_t *module,
                        sg_error_t *error);
/* Loads a file, or any build of the plugin with this name. */
sg_status_t module_load_any(sg_heap_t *heap, const char *name, module_t *module,
                            sg_error_t *error);

/* The paths of all modules on the search path, ending with NULL. */
sg_status_t module_list(sg_heap_t *heap, const char ***paths,
                        sg_error_t *error);

/* In descriptor.c. */
sg_status_t descriptor_read(sg_heap_t *heap, const sg_module_t *exported,
                            module_t *module, sg_error_t *error);
sg_status_t descriptor_port(sg_heap_t *heap, const sg_port_t *exported,
                            sg_port_t *port, sg_error_t *error);
const char *kind_name(uint32_t kind);
const char *field_type_name(uint32_t type);

#endif
