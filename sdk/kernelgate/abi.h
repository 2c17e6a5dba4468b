/* The boundary between the kernelgate host and its plugins. C99, with no vendor type.
 *
 * A plugin is a shared library that exports kernelgate_plugin and hides all else. It may hold device
 * services, kernels and suites, in any mix. The host never unloads it.
 *
 * Rules that hold throughout:
 *  - A struct that begins with `size` only grows at its end. Whoever makes one sets `size` to its own
 *    sizeof; a reader takes the fields past that as zero. Lists of them are arrays of pointers.
 *  - Structs without `size` never change. A field called `reserved` is zero.
 *  - A plugin meets nothing that its minor version lacks, except fills, which it may decline. So a call
 *    that breaks a promise made here needs a new trait, as KG_TAKES_VIEWS is.
 *  - Strings are UTF-8 and end in NUL. Unless a comment says otherwise, what a plugin returns lives as
 *    long as the process, and what the host passes lives until the call returns.
 *  - No exception crosses. A call returns a kg_status, and with any but KG_OK it writes the reason.
 *  - Calls come from one thread, except a suite's `generate` and `reference`. */
#ifndef KERNELGATE_ABI_H
#define KERNELGATE_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The host loads a plugin of its own major version and of its own or any earlier minor. It refuses a later
 * one, whose new kinds and flags it would misread. The minor rises when something is appended. The major
 * would rise only if something already here changed its meaning. */
#define KG_ABI_MAJOR 1
#define KG_ABI_MINOR 2

typedef int32_t kg_status;
enum {
  KG_OK = 0,
  KG_UNSUPPORTED = 1,   /* declined, with a reason; neither a pass nor a failure */
  KG_ERROR = 2,         /* failed; the process can go on */
  KG_DEVICE_LOST = 3,   /* failed, and the process must be replaced: a sticky device error */
  KG_OUT_OF_MEMORY = 4, /* too little memory: the device's, or for a reference the host's */
  KG_UNAVAILABLE = 5    /* no driver, no device, or no code for it */
};

/* The caller's buffer for a reason. The callee writes at most `capacity` bytes, with the NUL. */
typedef struct kg_message {
  char* text;
  size_t capacity;
} kg_message;

/* ---- Tensors and named values ---------------------------------------------------------------------- */

/* DLPack's type codes and device types. */
enum {
  KG_INT = 0,
  KG_UINT = 1,
  KG_FLOAT = 2,
  KG_BFLOAT = 4,
  KG_BOOL = 6,
  KG_FLOAT8_E4M3FN = 10,
  KG_FLOAT8_E4M3FNUZ = 11,
  KG_FLOAT8_E5M2 = 12
};
enum { KG_DEVICE_CPU = 1, KG_DEVICE_CUDA = 2, KG_DEVICE_ROCM = 10 };

typedef struct kg_dtype {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes; /* always 1 */
} kg_dtype;

/* DLPack's DLTensor, field for field. */
typedef struct kg_tensor {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t ndim;
  kg_dtype dtype;
  int64_t* shape;
  int64_t* strides;     /* in elements; never null, and 1 in the last dimension unless KG_TAKES_VIEWS */
  uint64_t byte_offset; /* always 0 */
} kg_tensor;

enum { KG_INPUT = 1, KG_OUTPUT = 2, KG_INOUT = 3 };

/* An output that aliases an input has that input's `data`. */
typedef struct kg_argument {
  const char* name;
  kg_tensor tensor;
  int32_t role;
  int32_t reserved;
} kg_argument;

enum { KG_VALUE_INTEGER = 1, KG_VALUE_REAL = 2, KG_VALUE_TEXT = 3 };

/* `text` is always set. An integer sets `real` too. */
typedef struct kg_value {
  const char* name;
  int32_t kind;
  int32_t reserved;
  int64_t integer;
  double real;
  const char* text;
} kg_value;

/* ---- Generated data -------------------------------------------------------------------------------- */

enum {
  KG_FILL_CONSTANT = 1, /* the low bits of `first` */
  KG_FILL_NORMAL = 2,   /* a bell that spans [low, high], which is 2 * sqrt(12) deviations */
  KG_FILL_UNIFORM = 3,  /* over [low, high] */
  KG_FILL_INTEGERS = 4, /* uniform over [first, last]; elements 0 and 1 are the two ends */
  KG_FILL_DISTINCT = 5, /* a permutation of [first, last] that starts with `last` */
  KG_FILL_BITS = 6,     /* any bit pattern */
  KG_FILL_SEQUENCE = 7, /* the low bits of first + i */
  KG_FILL_SUITE = 8     /* from the suite's `generate`, in [low, high] if low < high; never for a device */
};

/* Sets of hard values, laid over a fill. A suite names those for which its op is defined. */
enum {
  KG_VALUES_ZEROS = 1 << 0,   /* signed zeros, and whole rows of them */
  KG_VALUES_TINY = 1 << 1,    /* subnormals and the least normal numbers */
  KG_VALUES_LARGE = 1 << 2,   /* up to and at `limit` */
  KG_VALUES_WIDE = 1 << 3,    /* magnitudes from 2^-12 to 2^7 */
  KG_VALUES_SPIKES = 1 << 4,  /* one element outweighs the rest of its row */
  KG_VALUES_TIES = 1 << 5,    /* few distinct values, and constant rows */
  KG_VALUES_SPECIAL = 1 << 6, /* infinities and NaN */
  KG_VALUES_MASKED = 1 << 7,  /* prefixes, suffixes and whole rows of -infinity */
  KG_VALUES_EXACT = 1 << 8,   /* sparse small integers, whose magnitudes total under 2^24 */
  KG_VALUES_CODES = 1 << 9    /* every bit pattern of a type of at most 16 bits */
};

#define KG_FILL_VERSION 1

/* Element i, counted in row-major order, is a pure function of this and i: see generator.hpp. A device
 * answers KG_UNSUPPORTED to a version that it does not know, and the host then generates and copies. */
typedef struct kg_fill {
  uint32_t size;
  uint32_t version;
  int32_t kind;
  uint32_t values; /* one KG_VALUES_ bit, or 0 */
  uint64_t key;
  double low, high;
  int64_t first, last;
  double limit;      /* the largest magnitude that `values` may make */
  double hole_share; /* this share of the elements ... */
  double hole;       /* ... holds this value instead */
} kg_fill;

/* ---- Device services ------------------------------------------------------------------------------- */

enum {
  KG_DEVICE_SIMULATED = 1 << 0,  /* checked and never timed */
  KG_DEVICE_HOST_MEMORY = 1 << 1 /* the host may read and write its memory through plain pointers */
};

/* The caller sets `size`, and the callee fills in no more than that. */
typedef struct kg_device_info {
  uint32_t size;
  uint32_t flags;
  char name[128];  /* the model */
  char id[64];     /* this card: the same through every backend */
  char arch[32];   /* sm_90, gfx942, wave64, x86_64 */
  char driver[64]; /* its version */
  int32_t device_type;
  int32_t index;
  int32_t wave_size;
  int32_t processors; /* multiprocessors, compute units or cores */
  int32_t max_block_threads;
  int32_t clock_mhz;
  uint64_t max_shared_bytes; /* per block, after opting in */
  uint64_t cache_bytes;      /* the last level */
  uint64_t memory_bytes;
} kg_device_info;

/* The caller sets `size`. What is not known stays zero. */
typedef struct kg_telemetry {
  uint32_t size;
  int32_t clock_mhz;
  int32_t other_processes;
  int32_t reserved;
  char throttled[128]; /* why the clock is held down */
} kg_telemetry;

/* Excuses findings of one kind. `kernel` and `buffer` may hold the wildcards * and ?. */
typedef struct kg_waiver {
  uint32_t size;
  uint32_t reserved;
  const char* kind;
  const char* kernel; /* the name of a kernel, or of a device function that it calls */
  const char* buffer;
  const char* reason;
} kg_waiver;

/* What a device that checks every access must know about the next call. From here on, outputs that
 * alias no input and the workspace count as never written, and the rest of the host's allocations is
 * out of bounds. The padding inside a tensor may be read and not written. */
typedef struct kg_watch {
  uint32_t size;
  uint32_t argument_count;
  const kg_argument* arguments;
  void* workspace;
  uint64_t workspace_bytes;
  uint64_t seed; /* of the schedule */
  const kg_waiver* const* waivers;
  uint32_t waiver_count;
  uint32_t reserved;
} kg_watch;

/* The caller sets `size`. */
typedef struct kg_finding {
  uint32_t size;
  kg_status status; /* KG_ERROR; KG_UNSUPPORTED: the device does not model it; from 1.2, KG_OK: a note */
  char kind[32];    /* race, uninitialised, bounds, alignment, barrier, mask, hang, wait, hazard, ... */
  char title[96];   /* "write out of bounds" */
  char where[256];  /* file:line; findings of one kind, place and callers have one cause */
  char detail[1024];
  /* From 1.2. The lines that led to `where`, as far out as they are known. Each ends in a newline. */
  char callers[512];
} kg_finding;

enum { KG_COPY_TO_DEVICE = 1, KG_COPY_TO_HOST = 2, KG_COPY_ON_DEVICE = 3 };
/* From 1.2, a suite may name the third. Its ceiling is twice that of the second, and no device is asked for
 * it. */
enum { KG_PEAK_FMA = 1, KG_PEAK_MATRIX = 2, KG_PEAK_MATRIX_8BIT = 3 };

/* A process opens one device. Streams, events and graphs are the backend's own handles. An entry marked
 * optional may be null or answer KG_UNSUPPORTED. */
typedef struct kg_services {
  uint32_t size;
  uint32_t reserved;
  kg_status (*device_count)(int32_t* count, kg_message* why);
  kg_status (*device_info)(int32_t index, kg_device_info* info, kg_message* why);
  kg_status (*open)(int32_t index, kg_message* why);
  /* Optional. */
  kg_status (*telemetry)(kg_telemetry* now, kg_message* why);

  /* Aligned to at least 256 bytes. */
  kg_status (*allocate)(uint64_t bytes, void** memory, kg_message* why);
  void (*release)(void* memory);
  /* Optional. `*mapped` >= `bytes` bytes between two ranges that fault. */
  kg_status (*allocate_guarded)(uint64_t bytes, void** memory, uint64_t* mapped, kg_message* why);
  void (*release_guarded)(void* memory, uint64_t mapped);
  /* In stream order. A copy to or from the host is done with the host's memory when it returns. */
  kg_status (*copy)(void* to, const void* from, uint64_t bytes, int32_t direction, void* stream,
                    kg_message* why);
  /* Optional. In stream order, without waiting. Leaves the padding between rows alone. */
  kg_status (*fill)(const kg_tensor* tensor, const kg_fill* fill, void* stream, kg_message* why);
  /* Waits for the stream. A function of the bytes alone; `memory` and `bytes` are multiples of 16. */
  kg_status (*checksum)(const void* memory, uint64_t bytes, uint64_t* sum, void* stream, kg_message* why);

  /* The new stream does not wait for the default one, nor the default one for it. */
  kg_status (*create_stream)(void** stream, kg_message* why);
  /* Null is the default stream alone. */
  kg_status (*synchronize)(void* stream, kg_message* why);
  /* Waits for every stream, then returns and clears the last error. */
  kg_status (*finish)(kg_message* why);
  /* Optional. Later work on the stream waits until `resume`, or for `most_us` microseconds. */
  kg_status (*hold)(void* stream, uint64_t most_us, kg_message* why);
  void (*resume)(void);

  /* Optional. `elapsed` waits for `stop`. */
  kg_status (*create_event)(void** event, kg_message* why);
  kg_status (*record)(void* event, void* stream, kg_message* why);
  kg_status (*elapsed)(void* start, void* stop, double* microseconds, kg_message* why);

  /* Optional. `end_capture` leaves the stream usable, also when it fails. */
  kg_status (*begin_capture)(void* stream, kg_message* why);
  kg_status (*end_capture)(void* stream, void** graph, kg_message* why);
  kg_status (*launch_graph)(void* graph, void* stream, kg_message* why);
  void (*release_graph)(void* graph);

  /* Optional. Enqueues about a millisecond of arithmetic at the unit's peak rate, and counts it. */
  kg_status (*peak_work)(int32_t unit, void* stream, double* flops, kg_message* why);

  /* Optional. Work that the host enqueued before `watch` is set-up, and is not checked. */
  kg_status (*watch)(const kg_watch* next_call, kg_message* why);
  /* Takes the oldest finding; returns 0 when there is none. */
  int32_t (*next_finding)(kg_finding* finding);

  /* Optional. A further table by name, such as the simulator's, or null. */
  const void* (*extension)(const char* name);

  /* Optional. A slow copy on the device, which a later kernel may overtake, as in NVIDIA's programmatic
   * dependent launch. Addresses and size are multiples of 16. A size of 0 asks if the device supports it. */
  kg_status (*copy_late)(void* to, const void* from, uint64_t bytes, void* stream, kg_message* why);
  /* Optional. Does what `count` calls of `copy` would, but sooner. It may decline any batch as
   * unsupported. */
  kg_status (*copy_batch)(void* const* to, const void* const* from, const uint64_t* bytes, uint32_t count,
                          int32_t direction, void* stream, kg_message* why);

  /* Optional; from 1.1. Takes the index, in its kg_watch, of a waiver that has excused a finding since it
   * was last taken. Returns 0 when there is none. */
  int32_t (*next_used_waiver)(uint32_t* index);
} kg_services;

/* ---- Kernels --------------------------------------------------------------------------------------- */

typedef struct kg_call {
  uint32_t size;
  uint32_t argument_count;
  const kg_argument* arguments; /* in the suite's order; an optional tensor that is absent is not listed */
  const kg_value* attributes;   /* the suite's scalars, then every key of the case */
  const kg_value* config;       /* one integer for each tunable */
  uint32_t attribute_count;
  uint32_t config_count;
  const kg_device_info* device;
  void* stream;
  void* workspace; /* aligned to 256 bytes; holds anything */
  uint64_t workspace_bytes;
  void* state; /* from `prepare` */
  /* From 1.2. Whether its launches are timed, so that a plugin can leave out guards of its own. */
  uint32_t is_timed;
  uint32_t reserved;
} kg_call;

typedef struct kg_tunable {
  uint32_t size;
  uint32_t value_count;
  const char* name;
  const int64_t* values; /* the first is the default */
} kg_tunable;

/* The subject is a tensor (null: every tensor) or a key of the case. */
enum {
  KG_NEEDS_ALIGNMENT = 1,  /* tensor: each row starts at a multiple of `amount` bytes */
  KG_NEEDS_CONTIGUOUS = 2, /* tensor */
  KG_NEEDS_DTYPE = 3,      /* tensor: one of `text`, as in "f16|bf16" */
  KG_NEEDS_RANGE = 4,      /* tensor: finite values in [low, high]; null means every float input */
  KG_NEEDS_MULTIPLE = 5,   /* key: a multiple of `amount` */
  KG_NEEDS_AT_LEAST = 6,   /* key: `amount` */
  KG_NEEDS_AT_MOST = 7,    /* key: `amount` */
  KG_NEEDS_ONE_OF = 8,     /* key: one of `text` */
  KG_NEEDS_ELEMENTS = 9,   /* tensor: spans at most `amount` elements */
  KG_NEEDS_SETTLED = 10    /* tensor: the stream's previous kernel does not write it */
};

typedef struct kg_precondition {
  uint32_t size;
  int32_t kind;
  const char* subject;
  int64_t amount;
  double low, high;
  const char* text;
} kg_precondition;

enum {
  KG_DETERMINISTIC = 1 << 0,      /* the same inputs give the same bits */
  KG_CAPTURABLE = 1 << 1,         /* `launch` may be recorded in a graph */
  KG_MAY_ALIAS = 1 << 2,          /* takes the aliases that the suite declares */
  KG_IN_PLACE_ONLY = 1 << 3,      /* takes nothing else */
  KG_FLUSHES_SUBNORMALS = 1 << 4, /* of fp32 */
  KG_FAST_MATH = 1 << 5,          /* the hardware's approximate sine, cosine and logarithm */
  KG_BIASED = 1 << 6,             /* its rounding errors may lean one way */
  KG_HOST_FUNCTION = 1 << 7,      /* may allocate, wait and use any stream; timed by the wall clock */
  KG_TAKES_VIEWS = 1 << 8,        /* from 1.2: also gets transposed and sliced tensors */
  KG_BASELINE = 1 << 9            /* from 1.2: never checked, and timed only beside the op's other kernels */
};

typedef struct kg_kernel kg_kernel;

/* Only `launch` is required. Before it, a tensor's `data` has its final alignment and must not be read. */
struct kg_kernel {
  uint32_t size;
  uint32_t traits;
  const char* op;
  const char* variant;
  const char* fingerprint; /* changes with the kernel's code; null: the plugin's file stands in */
  const char* archs;       /* where it runs, as in "sm_90|gfx11*"; null: everywhere */
  const char* fallback_on; /* where it stands in for a faster kernel, in the same form; null: nowhere */
  const kg_tunable* const* tunables;
  const kg_precondition* const* preconditions;
  const kg_waiver* const* waivers;
  uint32_t tunable_count;
  uint32_t precondition_count;
  uint32_t waiver_count;
  /* A looser bound: intermediates rounded this many times to the narrowest float type of the call, and
   * the suite's bound times this factor (0 means 1). */
  uint32_t extra_roundings;
  double error_factor;
  const char* accuracy_reason; /* required with a looser bound, KG_FAST_MATH or KG_BIASED */
  void* user;

  kg_status (*supports)(const kg_kernel* self, const kg_call* call, kg_message* why);
  kg_status (*workspace)(const kg_kernel* self, const kg_call* call, uint64_t* bytes, kg_message* why);
  /* Untimed. The state serves every launch of this case and configuration, on any buffers. */
  kg_status (*prepare)(const kg_kernel* self, const kg_call* call, void** state, kg_message* why);
  void (*release)(const kg_kernel* self, void* state);
  /* Enqueues the op on the call's stream, and returns the last error of the plugin's own runtime. */
  kg_status (*launch)(const kg_kernel* self, const kg_call* call, kg_message* why);
  /* For a kernel that is compiled per case: writes its macro definitions, a NAME=VALUE to a line. The
   * host builds the plugin again with them and runs that build's kernel of the same op and variant. */
  kg_status (*instance)(const kg_kernel* self, const kg_call* call, kg_message* definitions, kg_message* why);

  /* From 1.2. A float type to which `extra_roundings` round, if it is narrower than any of the call's. */
  kg_dtype rounding_dtype;
  uint32_t reserved;
  /* From 1.2. For a kernel that leaves its results in memory of its own: enqueues a copy, into the call's
   * outputs, of what the last launch on those outputs gave. It is never timed, and the device is idle when it
   * is called. KG_ERROR means that the launch wrote outside that memory. */
  kg_status (*deliver)(const kg_kernel* self, const kg_call* call, kg_message* why);
  /* From 1.2. Those of its suite's conventions in which it departs from the default: "a=x|b=y"; or null. */
  const char* conventions;
};

/* ---- Suites ---------------------------------------------------------------------------------------- */

enum {
  KG_KEY_DTYPE = 1, /* an option that is always named, and whose every value gets every kind of shape */
  KG_KEY_COUNT = 2, /* a size that counts independent things, such as rows */
  KG_KEY_WIDTH = 3, /* a size that threads share, such as columns */
  KG_KEY_OPTION = 4 /* left out of a case's name at its default */
};

typedef struct kg_key {
  uint32_t size;
  int32_t kind;
  const char* name;
  const char* values; /* options: "a|b", the default first. Sizes: further ones worth trying, or null */
  int64_t least, most, multiple;
  int64_t typical;          /* its size while another key is varied */
  uint32_t hide_at_typical; /* for a size added later, so that older names of cases still hold */
  uint32_t reserved;
} kg_key;

enum { KG_CASE_QUICK = 1, KG_CASE_FULL = 2, KG_CASE_HUGE = 3, KG_CASE_TIME_GPU = 4, KG_CASE_TIME_CPU = 5 };

typedef struct kg_listed_case {
  const char* text; /* "dtype=bf16 rows=4096 cols=5120" */
  int32_t use;
  int32_t reserved;
} kg_listed_case;

enum {
  KG_TENSOR_DENSE = 1 << 0,      /* never padded, and never a view */
  KG_TENSOR_FIXED_DTYPE = 1 << 1 /* the reference depends on its bits, so no kernel may change its type */
};

typedef struct kg_tensor_spec {
  uint32_t size;
  int32_t role;
  const char* name;
  kg_dtype dtype;
  int32_t ndim;
  const int64_t* shape;
  const kg_fill* fill; /* the host sets `key`; `values` holds every set that the op is defined for */
  uint32_t flags;
  uint32_t alignment;    /* in bytes, where the op demands more than an element's */
  const char* may_alias; /* inputs of the same shape that this output may overwrite: "x|y"; or null */
  const char* may_fuse;  /* an earlier tensor whose rows may share a buffer with its own; or null */
} kg_tensor_spec;

typedef struct kg_work {
  uint32_t size;
  int32_t unit;  /* the KG_PEAK_ unit that could do the arithmetic */
  int64_t items; /* parts that `reference` can check apart */
  double bytes;  /* the least traffic; 0: each input read and each output written once */
  double flops;
  /* From 1.2. Its reference takes milliseconds for an item, so less of a timed case is verified. */
  uint32_t is_slow_to_check;
  uint32_t reserved;
} kg_work;

/* What `describe` reports to. The host copies what it is given. */
typedef struct kg_problem_sink {
  uint32_t size;
  uint32_t reserved;
  void* host;
  void (*tensor)(void* host, const kg_tensor_spec* spec);
  void (*scalar)(void* host, const kg_value* value);
  void (*work)(void* host, const kg_work* work);
} kg_problem_sink;

/* An exact result; how far fp32 arithmetic may stray from it before the one rounding to the output's
 * type; and the size that it would have had with no cancellation. */
typedef struct kg_real {
  double value, error, magnitude;
} kg_real;

/* How a reference sees one call. Tensors are numbered in the order described, and a range counts
 * elements in row-major order with no padding. Every element of an output must be expected; those of a
 * KG_INOUT tensor that are not must stay as they were. */
typedef struct kg_reference_io {
  uint32_t size;
  uint32_t traits; /* the kernel's */
  void* host;
  /* Elements as they were before the call or, with `result` set, as the kernel left them. */
  void (*read_values)(void* host, int32_t tensor, int32_t result, int64_t first, int64_t count, double* to);
  void (*read_bits)(void* host, int32_t tensor, int32_t result, int64_t first, int64_t count, void* to);
  /* With `wanted` null, the elements may hold anything. */
  void (*expect_values)(void* host, int32_t tensor, int64_t first, int64_t count, const kg_real* wanted);
  void (*expect_bits)(void* host, int32_t tensor, int64_t first, int64_t count, const void* wanted);
  /* For a result that the suite judges itself: `wrong` says how, or is null if the elements are right. */
  void (*judged)(void* host, int32_t tensor, int64_t first, int64_t count, const char* wrong);
} kg_reference_io;

typedef struct kg_suite kg_suite;

struct kg_suite {
  uint32_t size;
  uint32_t key_count;
  const char* op;
  const char* summary;
  const kg_key* const* keys;
  const kg_listed_case* cases; /* besides those that the host generates */
  uint32_t case_count;
  uint32_t reserved;
  void* user;

  /* Takes a value for each key and then for each convention, in order. KG_UNSUPPORTED: they do not make a
   * case of this op. */
  kg_status (*describe)(const kg_suite* self, const kg_value* values, const kg_problem_sink* sink,
                        void** problem, kg_message* why);
  void (*release)(void* problem);
  /* Optional. Elements of a KG_FILL_SUITE tensor, as a pure function of `key` and their index. The key
   * is the same for every tensor of a call. */
  kg_status (*generate)(void* problem, int32_t tensor, uint64_t key, int64_t first, int64_t count, void* to,
                        kg_message* why);
  /* KG_UNSUPPORTED: it cannot tell what is right, so the case has no verdict. */
  kg_status (*reference)(void* problem, int64_t item, const kg_reference_io* io, kg_message* why);
  /* Optional; from 1.2. For a suite that cannot be built apart from the kernels: writes a text that changes
   * with what it demands of them. */
  kg_status (*fingerprint)(const kg_suite* self, kg_message* text, kg_message* why);
  /* From 1.2. Keys of the kind KG_KEY_OPTION whose value the kernel chooses, and not the case. They may
   * change what the reference expects, and nothing else. */
  const kg_key* const* conventions;
  uint32_t convention_count;
  uint32_t reserved_2;
};

/* ---- The plugin ------------------------------------------------------------------------------------ */

typedef struct kg_plugin {
  uint32_t size;
  uint16_t abi_major; /* these three fields keep their place in every version */
  uint16_t abi_minor;
  const char* backend;         /* cuda, hip, sim or cpu; null if it holds only suites */
  const char* compiler;        /* name and version */
  const char* runtime;         /* what it was compiled against: "CUDA 13.0", "HIP 6.4.43484" */
  const char* archs;           /* those that it has code for, as in "sm_80|sm_90" */
  const char* note;            /* shown beside its verdict, such as "as translated"; or null */
  const kg_services* services; /* null: the host supplies those of the backend */
  const kg_kernel* const* kernels;
  const kg_suite* const* suites;
  uint32_t kernel_count;
  uint32_t suite_count;
  /* Optional. Called once the device is open; both pointers stay valid. KG_UNAVAILABLE: this plugin is
   * not for that device. */
  kg_status (*attach)(const kg_services* services, const kg_device_info* device, kg_message* why);
} kg_plugin;

/* The one exported symbol. It must not touch a device. */
#define KG_PLUGIN_SYMBOL "kernelgate_plugin"
__attribute__((visibility("default"))) const kg_plugin* kernelgate_plugin(void);

#ifdef __cplusplus
}
#endif

#endif /* KERNELGATE_ABI_H */
