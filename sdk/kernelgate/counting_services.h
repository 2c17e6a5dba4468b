/* How the emulator counts what a call costs. It answers kg_services.extension(KG_COUNTING_SERVICES) with a
 * kg_counting_services. The rules of abi.h hold. Kernels and suites never need this header. */
#ifndef KERNELGATE_COUNTING_SERVICES_H
#define KERNELGATE_COUNTING_SERVICES_H

#include "abi.h"

#define KG_COUNTING_SERVICES "kernelgate.counting"

/* An instruction counts once for each wave that executes it. docs/cost.md defines each of these. */
enum {
  KG_COUNT_VECTOR,
  KG_COUNT_SCALAR,
  KG_COUNT_SPECIAL,
  KG_COUNT_MATRIX,
  KG_COUNT_MEMORY,
  KG_COUNT_MATRIX_CYCLES,
  KG_COUNT_IDLE_LANES,
  KG_COUNT_NEEDED_BYTES,
  KG_COUNT_TRANSACTIONS,
  KG_COUNT_SHARED_PASSES,
  KG_COUNT_BANK_CONFLICTS,
  KG_COUNT_SPILL_BYTES,
  KG_COUNT_KINDS
};

/* One instruction, summed over the blocks that ran. */
typedef struct kg_instruction_counts {
  const char* where;     /* "PATH:LINE" in the user's source, or empty */
  const char* called_at; /* the kernel's own line, if that led there through calls */
  uint64_t counts[KG_COUNT_KINDS];
} kg_instruction_counts;

typedef struct kg_launch_counts {
  const char* kernel;
  uint64_t blocks, blocks_run;
  uint64_t resident_blocks; /* how many the whole device holds at once */
  uint32_t block_waves, wave_size;
  uint64_t instruction_count;
  const kg_instruction_counts* instructions;
} kg_launch_counts;

typedef struct kg_counting_services {
  uint32_t size;
  uint32_t reserved;
  /* After `sample_next_call`, and for that call alone. `visit` is called as each launch ends, and must not
   * throw. Unless `is_whole`, a few blocks stand for any launch that has more. */
  void (*count_next_call)(int32_t is_whole, void (*visit)(void* host, const kg_launch_counts* launch),
                          void* host);
} kg_counting_services;

#endif /* KERNELGATE_COUNTING_SERVICES_H */
