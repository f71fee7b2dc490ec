/* Preloaded into a process, this kills it just before its Nth sync, rename or unlink, where N is $KILL_BEFORE.
 * It intercepts libc calls, so SQLite's own calls count too, and all threads share the one count. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_int call_count;

static void count_call(const char *call, const char *path) {
    if (++call_count == atoi(getenv("KILL_BEFORE"))) {
        fprintf(stderr, "Killed before %s %s\n", call, path);
        raise(SIGKILL);
    }
}

#define WRAP(call, path, parameters, arguments)               \
    int call parameters {                                     \
        int (*real) parameters = dlsym(RTLD_NEXT, #call);     \
        count_call(#call, path);                                   \
        return real arguments;                                \
    }

WRAP(fsync, "", (int file), (file))
WRAP(fdatasync, "", (int file), (file))
WRAP(rename, to, (const char *from, const char *to), (from, to))
WRAP(renameat, to, (int at, const char *from, int to_at, const char *to), (at, from, to_at, to))
WRAP(unlink, path, (const char *path), (path))
WRAP(unlinkat, path, (int at, const char *path, int flags), (at, path, flags))
