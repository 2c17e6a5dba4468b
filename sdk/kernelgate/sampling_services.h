/* How a device that executes kernels itself runs a call whose tensors it could not hold. It answers
 * kg_services.extension(KG_SAMPLING_SERVICES) with a kg_sampling_services. The rules of abi.h hold. Kernels
 * and suites never need this header. */
#ifndef KERNELGATE_SAMPLING_SERVICES_H
#define KERNELGATE_SAMPLING_SERVICES_H

#include "abi.h"

#define KG_SAMPLING_SERVICES "kernelgate.sampling"

typedef void (*kg_visit_memory)(void* host, char* memory, uint64_t bytes);
/* `block` tells the blocks that wrote from each other, and has no other meaning. */
typedef void (*kg_visit_written)(void* host, char* memory, uint64_t bytes, uint64_t block);

typedef struct kg_block_sample {
  uint64_t blocks; /* of the launch that was not run whole; 0 if every launch was */
  uint64_t blocks_run;
  uint64_t is_spread; /* they were drawn from the whole grid, and not taken from its start */
} kg_block_sample;

typedef struct kg_sampling_services {
  uint32_t size;
  uint32_t reserved;
  /* After `watch`, and for that call alone. The tensors hold nothing yet, and the device has `provide` fill
   * each part just before its first use. Of a launch that is too large it runs only some blocks. Where the
   * others could have changed what those do, it makes a finding of KG_UNSUPPORTED instead. */
  void (*sample_next_call)(kg_visit_memory provide, void* host);
  /* After that call: tells how much ran, and visits each run of bytes in the tensors that was written. If
   * some blocks of a launch did not run, it leaves out what earlier launches wrote, which those might have
   * replaced. */
  kg_block_sample (*end_sample)(kg_visit_written written, void* host);
} kg_sampling_services;

#endif /* KERNELGATE_SAMPLING_SERVICES_H */
