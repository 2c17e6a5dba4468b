/* How a device that executes kernels itself tells which code ran. It answers
 * kg_services.extension(KG_COVERAGE_SERVICES) with a kg_coverage_services. The rules of abi.h hold. Kernels
 * and suites never need this header. */
#ifndef KERNELGATE_COVERAGE_SERVICES_H
#define KERNELGATE_COVERAGE_SERVICES_H

#include "abi.h"

#define KG_COVERAGE_SERVICES "kernelgate.coverage"

/* A place in the user's source. A function is divided into pieces, each of which runs whole or not at all. */
typedef struct kg_code_place {
  const char* file;
  int32_t line, column;
  uint32_t piece;
  uint32_t starts_branch; /* the code before it may go another way */
} kg_code_place;

/* A function as it was compiled, so one for each instance of a template. Piece 0 is its entry. */
typedef struct kg_code_function {
  uint32_t size;
  uint32_t place_count;
  uint64_t id;      /* the same in every process */
  const char* name; /* empty if it may run without being entered, as one that is also inlined does */
  const kg_code_place* places;
} kg_code_function;

typedef struct kg_coverage_sink {
  uint32_t size;
  uint32_t reserved;
  void* host;
  /* Comes before any of its pieces runs. It may come again, in more detail. */
  void (*function)(void* host, const kg_code_function* function);
  void (*ran)(void* host, uint64_t function, uint32_t piece);
  /* The code at one place of the source compared two integers. */
  void (*compared)(void* host, uint64_t place, int64_t left, int64_t right);
} kg_coverage_sink;

typedef struct kg_coverage_services {
  uint32_t size;
  uint32_t reserved;
  /* Follows the host code of a loaded plugin too, if that has a kg_host_trace. */
  void (*add_plugin)(const char* path);
  /* Tells what is new since it was last called. */
  void (*take)(const kg_coverage_sink* sink);
} kg_coverage_services;

/* What host_trace.cpp keeps in a plugin. The device finds it by this name among the file's symbols. */
#define KG_HOST_TRACE_SYMBOL "kg_own_host_trace"
#define KG_HOST_TRACE_COMPARISONS 4096

typedef struct kg_host_comparison {
  uint64_t offset;
  int64_t left, right;
} kg_host_comparison;

/* An offset is that of a hook's return address from the start of the plugin. */
typedef struct kg_host_trace {
  uint8_t* counts; /* by offset / 4; null until any code has run */
  uint32_t* log;   /* the offsets whose count is not 0 */
  kg_host_comparison* comparisons;
  const uint8_t* notes_comparisons; /* the device's flag */
  uint32_t log_length, comparison_count;
} kg_host_trace;

#endif /* KERNELGATE_COVERAGE_SERVICES_H */
