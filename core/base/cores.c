/* How many threads can run at once: the cores of this process's affinity, or
 * fewer if its control group, or one above that, has a quota of CPU time. */
#include "base/pool.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CORES = 8192, TEXT_BYTES = 4096 };

/* Empty if there is no such file. */
static char *read_text(const char *folder, const char *name,
                       char text[TEXT_BYTES])
{
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = file < 0 ? 0 : read(file, text, TEXT_BYTES - 1);
    if (file >= 0) {
        (void)close(file);
    }
    text[got > 0 ? got : 0] = '\0';
    return text;
}

/* Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each.
 * "max" and -1 are no quota. A part of a core counts as a whole one. */
static uint32_t within_quota(const char *group, uint32_t cores)
{
    char text[TEXT_BYTES], *rest;
    long long quota = strtoll(read_text(group, "cpu.max", text), &rest, 10);
    long long period = strtoll(rest, NULL, 10);
    if (!*text) {
        quota = strtoll(read_text(group, "cpu.cfs_quota_us", text), NULL, 10);
        period = strtoll(read_text(group, "cpu.cfs_period_us", text), NULL, 10);
    }
    return quota > 0 && period > 0 && (quota - 1) / period < cores
               ? (uint32_t)((quota - 1) / period + 1)
               : cores;
}

/* In a container the root of the mount may be the process's own group. */
static uint32_t within_quotas(const char *mount, const char *path,
                              uint32_t cores)
{
    char group[PATH_MAX];
    (void)snprintf(group, sizeof group, "/sys/fs/cgroup%s%s/", mount, path);
    const char *const root = group + strlen("/sys/fs/cgroup") + strlen(mount);
    for (char *slash; (slash = strrchr(root, '/'));) {
        *slash = '\0';
        cores = within_quota(group, cores);
    }
    return cores;
}

uint32_t sg_core_count(void)
{
    cpu_set_t set[MOST_CORES / CPU_SETSIZE];
    uint32_t cores = sched_getaffinity(0, sizeof set, set) == 0
                         ? (uint32_t)CPU_COUNT_S(sizeof set, set)
                         : 1;
    /* A line is "NUMBER:CONTROLLERS:PATH", with no controllers in version 2. */
    char groups[TEXT_BYTES], *lines = read_text("/proc/self", "cgroup", groups);
    for (char *path; (path = strsep(&lines, "\n"));) {
        (void)strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        for (const char *name; path && (name = strsep(&controllers, ","));) {
            if (!*name || strcmp(name, "cpu") == 0) {
                cores = within_quotas(*name ? "/cpu" : "", path, cores);
            }
        }
    }
    return cores;
}
