// A plugin that was built against the first sim/abi.h must run on this host. If this file does not compile,
// the header has changed in some way other than by growing at the end.
#include <kernelgate/sim/abi.h>

#include <cstddef>
#include <type_traits>

// A macro whose value has changed is an error here too.
namespace frozen {
#undef KERNELGATE_SIM_ABI_H
#include "../fixtures/abi-1.0/sim/abi.h"
}  // namespace frozen

#define PLACE(type, member) static_assert(offsetof(type, member) == offsetof(frozen::type, member))
#define MEMBER(type, member) \
  PLACE(type, member);       \
  static_assert(std::is_same_v<decltype(type::member), decltype(frozen::type::member)>)
#define VALUE(name) static_assert(int{name} == int{frozen::name})

// The plugin owns the storage, so this one cannot grow.
static_assert(sizeof(kg_sim_position) == sizeof(frozen::kg_sim_position));
MEMBER(kg_sim_position, thread);
MEMBER(kg_sim_position, block);
MEMBER(kg_sim_position, block_size);
MEMBER(kg_sim_position, grid_size);
MEMBER(kg_sim_position, wave_size);

MEMBER(kg_sim_launch, size);
MEMBER(kg_sim_launch, rules);
MEMBER(kg_sim_launch, grid);
MEMBER(kg_sim_launch, block);
MEMBER(kg_sim_launch, shared_bytes);
MEMBER(kg_sim_launch, stream);
MEMBER(kg_sim_launch, kernel);
MEMBER(kg_sim_launch, entry);
MEMBER(kg_sim_launch, arguments);
MEMBER(kg_sim_launch, argument_bytes);

MEMBER(kg_sim_transfer, size);
MEMBER(kg_sim_transfer, value);
MEMBER(kg_sim_transfer, to);
MEMBER(kg_sim_transfer, from);
MEMBER(kg_sim_transfer, to_pitch);
MEMBER(kg_sim_transfer, from_pitch);
MEMBER(kg_sim_transfer, bytes);
MEMBER(kg_sim_transfer, rows);
MEMBER(kg_sim_transfer, stream);
MEMBER(kg_sim_transfer, direction);
MEMBER(kg_sim_transfer, waits);

MEMBER(kg_sim_api, size);
MEMBER(kg_sim_api, reserved);
MEMBER(kg_sim_api, read);
MEMBER(kg_sim_api, write);
MEMBER(kg_sim_api, access);
MEMBER(kg_sim_api, misaligned);
MEMBER(kg_sim_api, block_memory);
MEMBER(kg_sim_api, barrier);
MEMBER(kg_sim_api, wave);
MEMBER(kg_sim_api, fence);
MEMBER(kg_sim_api, pause);
MEMBER(kg_sim_api, stop);
PLACE(kg_sim_api, launch);
MEMBER(kg_sim_api, allow_shared);
MEMBER(kg_sim_api, allocate);
MEMBER(kg_sim_api, release);
PLACE(kg_sim_api, transfer);
MEMBER(kg_sim_api, create_stream);
MEMBER(kg_sim_api, destroy_stream);
MEMBER(kg_sim_api, wait_for_stream);
MEMBER(kg_sim_api, wait_for_device);
MEMBER(kg_sim_api, is_capturing);
MEMBER(kg_sim_api, call_in_stream);
MEMBER(kg_sim_api, create_event);
MEMBER(kg_sim_api, destroy_event);
MEMBER(kg_sim_api, record);
MEMBER(kg_sim_api, wait_in_stream);
MEMBER(kg_sim_api, wait_for_event);
MEMBER(kg_sim_api, last_error);
MEMBER(kg_sim_api, most_threads);
MEMBER(kg_sim_api, heap_allocate);
MEMBER(kg_sim_api, heap_release);

VALUE(KG_SIM_RULES_CUDA);
VALUE(KG_SIM_RULES_TRANSLATED);
VALUE(KG_SIM_RULES_HIP);
VALUE(KG_SIM_READS);
VALUE(KG_SIM_WRITES);
VALUE(KG_SIM_ATOMIC);
VALUE(KG_SIM_VOLATILE);
VALUE(KG_SIM_BLOCK_SCOPE);
VALUE(KG_SIM_RELEASES);
VALUE(KG_SIM_COMPARES);
VALUE(KG_SIM_WAVE_SYNC);
VALUE(KG_SIM_WAVE_INDEX);
VALUE(KG_SIM_WAVE_UP);
VALUE(KG_SIM_WAVE_DOWN);
VALUE(KG_SIM_WAVE_XOR);
VALUE(KG_SIM_WAVE_BALLOT);
VALUE(KG_SIM_WAVE_MATCH);
VALUE(KG_SIM_WAVE_SUM);
VALUE(KG_SIM_WAVE_MIN);
VALUE(KG_SIM_WAVE_MAX);
VALUE(KG_SIM_WAVE_BIT_AND);
VALUE(KG_SIM_WAVE_BIT_OR);
VALUE(KG_SIM_WAVE_BIT_XOR);
VALUE(KG_SIM_WAVE_OPERATION);
VALUE(KG_SIM_WAVE_MASKLESS);
VALUE(KG_SIM_WAVE_NARROW_MASK);
VALUE(KG_SIM_SUCCESS);
VALUE(KG_SIM_INVALID_VALUE);
VALUE(KG_SIM_NO_MEMORY);
VALUE(KG_SIM_INVALID_CONFIGURATION);
VALUE(KG_SIM_INVALID_FUNCTION);
VALUE(KG_SIM_INVALID_HANDLE);
VALUE(KG_SIM_FAULTED);
VALUE(KG_SIM_NOT_SUPPORTED);
VALUE(KG_SIM_CAPTURE_UNSUPPORTED);
VALUE(KG_SIM_MEMORY_DEVICE);
VALUE(KG_SIM_MEMORY_HOST);
VALUE(KG_SIM_MEMORY_IN_STREAM);
VALUE(KG_SIM_MEMORY_REGISTERED);
