#include "module/loader.h"

#include "base/message.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_MODULES = 4096 };

const char *const known_backends[4] = {"cpu", "cuda", "hip", "sycl"};

void library_folder(char *folder)
{
    Dl_info library;
    if (dladdr(known_backends, &library) &&
        realpath(library.dli_fname, folder)) {
        *strrchr(folder, '/') = '\0';
    } else {
        *folder = '\0';
    }
}

/* Goes through SAGITTA_PLUGIN_PATH and then the installed modules' folder.
 * An empty entry does not mean the current folder. */
typedef struct {
    const char *rest;
    char folder[PATH_MAX + 16];
} search_t;

static void search_begin(search_t *search)
{
    const char *path = getenv("SAGITTA_PLUGIN_PATH");
    search->rest = path ? path : "";
}

static bool search_next(search_t *search)
{
    if (!search->rest) {
        return false;
    }
    search->rest += strspn(search->rest, ":");
    const size_t length = strcspn(search->rest, ":");
    if (length) {
        (void)snprintf(search->folder, PATH_MAX, "%.*s", (int)length,
                       search->rest);
        search->rest += length;
    } else {
        library_folder(search->folder);
        memcpy(strchr(search->folder, '\0'), "/sagitta", sizeof "/sagitta");
        search->rest = NULL;
    }
    return true;
}

/* Appends each path that it tries in vain to `tried`. */
static bool find(const char *file, char path[2 * PATH_MAX], sg_error_t *tried)
{
    search_t search;
    search_begin(&search);
    const bool is_path = strchr(file, '/') != NULL;
    while (search_next(&search)) {
        (void)snprintf(path, 2 * PATH_MAX, "%s%s%s",
                       is_path ? "" : search.folder, is_path ? "" : "/", file);
        if (access(path, F_OK) == 0) {
            return true;
        }
        sg_error_append(tried, "\n  tried %s: no such file", path);
        if (is_path) {
            break;
        }
    }
    return false;
}

bool module_exists(const char *file)
{
    char path[2 * PATH_MAX];
    sg_error_t tried = {""};
    return find(file, path, &tried);
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_installed(const char *path)
{
    char own[PATH_MAX + NAME_MAX + 16];
    struct stat a, b;
    library_folder(own);
    (void)snprintf(strchr(own, '\0'), NAME_MAX + 16, "/sagitta/%.255s",
                   base_name(path));
    return stat(path, &a) == 0 && stat(own, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static sg_status_t open_module(sg_heap_t *heap, const char *path,
                               module_t *module, sg_error_t *error)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        return SG_FAIL(error, SG_ERROR_MODULE, "%s", dlerror());
    }
    /* dlsym also looks in the libraries that the file needs. */
    const sg_module_t *exported = dlsym(handle, SG_MODULE_SYMBOL);
    struct link_map *opened = NULL, *owner = NULL;
    Dl_info symbol;
    if (!exported || dlinfo(handle, RTLD_DI_LINKMAP, &opened) != 0 ||
        !dladdr1(exported, &symbol, (void **)&owner, RTLD_DL_LINKMAP) ||
        owner != opened) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "it does not define " SG_MODULE_SYMBOL);
    }
    SG_TRY(descriptor_read(heap, exported, module, error));
    module->is_own = is_installed(path);
    SG_PRINT(heap, module->path, "%s", path);
    return SG_OK;
}

sg_status_t module_load(sg_heap_t *heap, const char *file, module_t *module,
                        sg_error_t *error)
{
    char path[2 * PATH_MAX];
    sg_error_t tried = {""};
    if (!find(file, path, &tried)) {
        return SG_FAIL(error, SG_ERROR_MODULE, "cannot find %s%s", file,
                       tried.text);
    }
    SG_TRY_AT(open_module(heap, path, module, error),
              "cannot load %s%s\n  tried %s: ", file, tried.text, path);
    return SG_OK;
}

bool is_module_file(const char *name)
{
    const size_t length = strlen(name);
    return length > 3 && strcmp(name + length - 3, ".so") == 0;
}

char *module_file(sg_heap_t *heap, const char *backend, const char *name)
{
    const bool is_cpu = strcmp(backend, "cpu") == 0;
    const char *base = base_name(name);
    return sg_heap_print(heap, "%.*s%s%s%s.so", (int)(base - name), name,
                         is_cpu ? "" : backend, is_cpu ? "" : "_", base);
}

char *module_plugin(sg_heap_t *heap, const char *file)
{
    const char *name = base_name(file);
    for (uint32_t i = 1; i < SG_COUNT(known_backends); i++) {
        const size_t length = strlen(known_backends[i]);
        if (strncmp(name, known_backends[i], length) == 0 &&
            name[length] == '_') {
            name += length + 1;
            break;
        }
    }
    return sg_heap_print(
        heap, "%.*s", (int)strlen(name) - (is_module_file(name) ? 3 : 0), name);
}

static sg_status_t unknown_plugin(sg_heap_t *heap, const char *name,
                                  const char *file, sg_error_t *error)
{
    const char **paths, *plugin;
    char path[2 * PATH_MAX];
    sg_guess_t guess = {.word = module_plugin(heap, name)};
    SG_GOT(guess.word);
    SG_TRY(module_list(heap, &paths, error));
    for (; *paths; paths++) {
        SG_GOT(plugin = module_plugin(heap, *paths));
        if (strncmp(base_name(*paths), plugin, strlen(plugin)) == 0 &&
            strncmp(plugin, "runtime_", strlen("runtime_")) != 0) {
            sg_guess_offer(&guess, plugin);
        }
    }
    sg_error_set(error, "unknown plugin '%s'", name);
    if (!strchr(name, '/')) {
        sg_guess_tell(&guess, error);
    }
    (void)find(file, path, error);
    return SG_ERROR_MODULE;
}

sg_status_t module_load_any(sg_heap_t *heap, const char *name, module_t *module,
                            sg_error_t *error)
{
    if (is_module_file(name)) {
        return module_load(heap, name, module, error);
    }
    const char *first = NULL;
    for (uint32_t i = 0; i < SG_COUNT(known_backends); i++) {
        const char *file = module_file(heap, known_backends[i], name);
        SG_GOT(file);
        if (module_exists(file)) {
            return module_load(heap, file, module, error);
        }
        first = first ? first : file;
    }
    return unknown_plugin(heap, name, first, error);
}

static int is_module_entry(const struct dirent *entry)
{
    return is_module_file(entry->d_name);
}

sg_status_t module_list(sg_heap_t *heap, const char ***paths, sg_error_t *error)
{
    SG_NEW(heap, *paths, MAX_MODULES + 1);
    search_t search;
    uint32_t count = 0;
    bool complete = true;
    for (search_begin(&search); search_next(&search);) {
        struct dirent **entries = NULL;
        const int n =
            scandir(search.folder, &entries, is_module_entry, alphasort);
        for (int i = 0; i < n; i++) {
            const char *path =
                sg_heap_print(heap, "%s/%s", search.folder, entries[i]->d_name);
            complete = complete && path && count < MAX_MODULES;
            if (complete) {
                (*paths)[count++] = path;
            }
            free(entries[i]);
        }
        free(entries);
    }
    return complete ? SG_OK
                    : SG_FAIL(error, SG_ERROR_MEMORY,
                              "no room to list more than %u modules", count);
}
