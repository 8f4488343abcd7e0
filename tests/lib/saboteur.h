/* Makes the n-th allocation fail, or the n-th call to one module. For a single
 * program, as it replaces the C library's allocator. */
#ifndef SAGITTA_TESTS_SABOTEUR_H
#define SAGITTA_TESTS_SABOTEUR_H

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <pthread.h>
#include <sagitta/plugin.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each counts down to the event that fails; 0 is off. */
static atomic_long allocations_left, calls_left;
static atomic_long live_blocks;
static sg_status_t injected_status;

/* Where it struck. The first call of backtrace allocates, so make one early. */
static void *struck_frames[12];
static int n_struck_frames;

/* A sanitizer's functions, where there is one, come before the library's. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-*)
#define WEAK __attribute__((weak))
#define RAW __attribute__((no_sanitize("address", "thread", "undefined")))
void *__libc_malloc(size_t), *__interceptor_malloc(size_t) WEAK;
void *__libc_calloc(size_t, size_t), *__interceptor_calloc(size_t, size_t) WEAK;
void *__libc_realloc(void *, size_t);
void *__interceptor_realloc(void *, size_t) WEAK;
void *__libc_memalign(size_t, size_t);
void *__interceptor_memalign(size_t, size_t) WEAK;
void __libc_free(void *), __interceptor_free(void *) WEAK;
size_t __sanitizer_get_current_allocated_bytes(void) WEAK;
#define REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)

RAW static bool strikes(atomic_long *left)
{
    if (atomic_load(left) <= 0 || atomic_fetch_sub(left, 1) != 1) {
        return false;
    }
    n_struck_frames = backtrace(struck_frames, SG_COUNT(struck_frames));
    return true;
}

/* Spares what the host asks for, itself or through libyaml and json-c. */
static bool spares_host;

RAW static bool is_host(const void *caller)
{
    Dl_info owner;
    return dladdr(caller, &owner) && (strstr(owner.dli_fname, "libsagitta") ||
                                      strstr(owner.dli_fname, "libyaml") ||
                                      strstr(owner.dli_fname, "libjson-c"));
}

/* A sanitizer asks this as each thread starts, and dies if it fails. */
static _Thread_local bool starting;

RAW int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    starting = true;
    int (*real)(pthread_t, pthread_attr_t *);
    *(void **)&real = dlsym(RTLD_NEXT, "pthread_getattr_np");
    const int result = real(thread, attributes);
    starting = false;
    return result;
}

/* The leak checker knows the loader's blocks only if it calls malloc itself. */
const char *__lsan_default_suppressions(void)
{
    return "leak:ld-linux";
}

#define RUNS_OUT() runs_out(__builtin_return_address(0))

RAW static bool runs_out(const void *caller)
{
    if (atomic_load(&allocations_left) <= 0 || starting ||
        (spares_host && is_host(caller)) || !strikes(&allocations_left)) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

RAW static void *counted(void *block)
{
    atomic_fetch_add(&live_blocks, block != NULL);
    return block;
}

RAW void *malloc(size_t bytes)
{
    return RUNS_OUT() ? NULL : counted(REAL(malloc)(bytes));
}

RAW void *calloc(size_t count, size_t bytes)
{
    return RUNS_OUT() ? NULL : counted(REAL(calloc)(count, bytes));
}

RAW void *realloc(void *block, size_t bytes)
{
    void *const moved = RUNS_OUT() ? NULL : REAL(realloc)(block, bytes);
    return block ? moved : counted(moved);
}

RAW int posix_memalign(void **block, size_t alignment, size_t bytes)
{
    void *const got =
        RUNS_OUT() ? NULL : counted(REAL(memalign)(alignment, bytes));
    *block = got ? got : *block;
    return got ? 0 : ENOMEM;
}

RAW void free(void *block)
{
    atomic_fetch_sub(&live_blocks, block != NULL);
    REAL(free)(block);
}

/* A figure that is back where it was once all has been freed. */
static long memory_held(void)
{
    return __sanitizer_get_current_allocated_bytes
               ? (long)__sanitizer_get_current_allocated_bytes()
               : atomic_load(&live_blocks);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-*)

static sg_module_t *wrapped_module, real_module;
static sg_vtable_t real_vtable, wrapped_vtable;
static sg_runtime_t real_runtime, wrapped_runtime;

#define WRAP(table, name, parameters, arguments)                               \
    static sg_status_t wrapped_##name parameters                               \
    {                                                                          \
        return strikes(&calls_left)                                            \
                   ? SG_FAIL(e, injected_status, "injected in " #name)         \
                   : real_##table.name arguments;                              \
    }

/* clang-format off */
#define PLUGIN_CALLS(X)                                                        \
    X(vtable, check, (const void *s, sg_error_t *e), (s, e))                   \
    X(vtable, create, (const sg_setup_t *u, void **s, sg_error_t *e),          \
      (u, s, e))                                                               \
    X(vtable, finish, (void *s, sg_error_t *e), (s, e))                        \
    X(vtable, plan, (const void *s, sg_batch_t *b, sg_error_t *e), (s, b, e))  \
    X(vtable, run, (const void *s, sg_batch_t *b, sg_error_t *e), (s, b, e))   \
    X(vtable, read, (const void *s, uint64_t i, sg_batch_t *b, sg_error_t *e), \
      (s, i, b, e))                                                            \
    X(vtable, write, (void *s, sg_batch_t *b, sg_error_t *e), (s, b, e))       \
    X(vtable, provide, (void *s, uint32_t p, const sg_batch_t *b,              \
      sg_conditions_t *c, sg_error_t *e), (s, p, b, c, e))
#define RUNTIME_CALLS(X)                                                       \
    X(runtime, count, (uint32_t *n, sg_error_t *e), (n, e))                    \
    X(runtime, describe, (uint32_t i, sg_device_info_t *d, sg_error_t *e),     \
      (i, d, e))                                                               \
    X(runtime, open, (uint32_t i, sg_device_t **d, sg_error_t *e), (i, d, e))  \
    X(runtime, allocate, (sg_device_t *d, uint32_t k, uint64_t n, void **m,    \
      sg_error_t *e), (d, k, n, m, e))                                         \
    X(runtime, stream_create, (sg_device_t *d, sg_stream_t **s,                \
      sg_error_t *e), (d, s, e))                                               \
    X(runtime, wait, (sg_stream_t *s, sg_error_t *e), (s, e))                  \
    X(runtime, copy, (sg_stream_t *s, void *t, const void *f, uint64_t n,      \
      sg_error_t *e), (s, t, f, n, e))                                         \
    X(runtime, fill, (sg_stream_t *s, void *t, uint8_t v, uint64_t n,          \
      sg_error_t *e), (s, t, v, n, e))                                         \
    X(runtime, scan, (sg_stream_t *s, const uint32_t *f, uint32_t *t,          \
      uint32_t n, void *r, uint64_t *b, sg_error_t *e), (s, f, t, n, r, b, e)) \
    X(runtime, sort, (sg_stream_t *s, const sg_sort_t *t, void *r,             \
      uint64_t *b, sg_error_t *e), (s, t, r, b, e))                            \
    X(runtime, mark_create, (sg_device_t *d, sg_mark_t **m, sg_error_t *e),    \
      (d, m, e))                                                               \
    X(runtime, mark, (sg_stream_t *s, sg_mark_t *m, sg_error_t *e), (s, m, e))
/* clang-format on */

PLUGIN_CALLS(WRAP)
RUNTIME_CALLS(WRAP)

#define INSTALL(table, name, parameters, arguments)                            \
    wrapped_##table.name = real_##table.name ? wrapped_##name : NULL;

/* The descriptor of a module in the build folder that holds this program. */
static sg_module_t *open_for_change(const char *name)
{
    static const char *const folders[] = {"modules", "test-modules"};
    char program[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", program)) {
        return NULL;
    }
    *strrchr(program, '/') = '\0';
    void *handle = NULL;
    for (uint32_t i = 0; i < SG_COUNT(folders) && !handle; i++) {
        (void)snprintf(path, sizeof path, "%s/../%s/%s.so", program, folders[i],
                       name);
        handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    sg_module_t *const module = handle ? dlsym(handle, SG_MODULE_SYMBOL) : NULL;
    const size_t within = (uintptr_t)module % (size_t)getpagesize();
    return module && mprotect((char *)module - within, within + sizeof *module,
                              PROT_READ | PROT_WRITE) == 0
               ? module
               : NULL;
}

/* Sends the calls of jobs that are created from now on through the above. */
static bool wrap_module(const char *name)
{
    sg_module_t *const module = open_for_change(name);
    if (!module) {
        return false;
    }
    wrapped_module = module;
    real_module = *module;
    if (module->vtable) {
        wrapped_vtable = real_vtable = *module->vtable;
        PLUGIN_CALLS(INSTALL)
        module->vtable = &wrapped_vtable;
    } else {
        wrapped_runtime = real_runtime = *module->runtime;
        RUNTIME_CALLS(INSTALL)
        module->runtime = &wrapped_runtime;
    }
    return true;
}

static void unwrap_module(void)
{
    *wrapped_module = real_module;
}

#endif
