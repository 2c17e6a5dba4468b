/* An audit library of the dynamic loader (see rtld-audit(7)), which `kernelgate exec` names in LD_AUDIT.
 * Whenever a process asks for libamdhip64, libcudart or libcuda, it is given the stand-in from this library's
 * folder. Unlike a search path, that also holds against an RPATH, and for a dlopen by full path. Unlike a
 * preload, it leaves other processes as they are. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

static int starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static const char* file_name(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash != NULL ? slash + 1 : path;
}

/* Python packages put a hash after a library's stem, as in libcudart-9335f6a2.so.12. */
static const char* stand_in_for(const char* file) {
  if (starts_with(file, "libamdhip64")) {
    return strstr(file, ".so.5")   ? "libamdhip64.so.5"
           : strstr(file, ".so.6") ? "libamdhip64.so.6"
           : strstr(file, ".so.7") ? "libamdhip64.so.7"
                                   : "libamdhip64.so";
  }
  if (starts_with(file, "libcudart") && !strstr(file, ".so.11"))
    return strstr(file, ".so.12") ? "libcudart.so.12" : "libcudart.so.13";
  return starts_with(file, "libcuda.so") ? "libcuda.so.1" : NULL;
}

char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  static char path[PATH_MAX]; /* The loader holds its lock. */
  const char* stand_in = stand_in_for(file_name(name));
  Dl_info own;
  (void)cookie;
  if (flag != LA_SER_ORIG || stand_in == NULL || !dladdr(path, &own)) return (char*)name;

  snprintf(path, sizeof path, "%.*s%s", (int)(file_name(own.dli_fname) - own.dli_fname), own.dli_fname,
           stand_in);
  return path;
}
