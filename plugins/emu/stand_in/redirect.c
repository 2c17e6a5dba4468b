/* An audit library of the dynamic loader (see rtld-audit(7)), which `kernelgate exec` names in LD_AUDIT.
 * Whenever a process asks for libamdhip64, it is given the stand-in from this library's folder. Unlike a
 * search path, that also holds against an RPATH, and for a dlopen by full path. Unlike a preload, it leaves
 * other processes as they are. */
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

char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  static const char* const versioned[] = {"libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"};
  static char path[PATH_MAX]; /* The loader holds its lock. */
  Dl_info own;
  (void)cookie;
  if (flag != LA_SER_ORIG || !starts_with(file_name(name), "libamdhip64") || !dladdr(path, &own))
    return (char*)name;

  const char* stand_in = "libamdhip64.so";
  for (size_t i = 0; i < sizeof versioned / sizeof *versioned; ++i) {
    if (starts_with(file_name(name), versioned[i])) stand_in = versioned[i];
  }
  snprintf(path, sizeof path, "%.*s%s", (int)(file_name(own.dli_fname) - own.dli_fname), own.dli_fname,
           stand_in);
  return path;
}
