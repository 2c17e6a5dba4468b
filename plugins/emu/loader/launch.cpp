#include "emu/loader/launch.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "emu/loader/functions.hpp"
#include "emu/loader/host_services.hpp"

namespace kg::amdhsa {
namespace {

using device::ErrorCode;
using device::text;

/// hsa_kernel_dispatch_packet_t.
struct DispatchPacket {
  std::uint16_t header, dimensions;
  std::uint16_t block[3], reserved0;
  std::uint32_t threads[3];
  std::uint32_t scratch_bytes, lds_bytes;
  std::uint64_t descriptor, arguments;
  std::uint64_t reserved1, completion_signal;
};
static_assert(sizeof(DispatchPacket) == sizeof(device::LaunchConfig::ArgumentLine));

/// A kernel dispatch, with the barrier bit and with fences of system scope before and after it.
constexpr std::uint16_t kPacketHeader = 2 | 1 << 8 | 2 << 9 | 2 << 11;
/// HIP gives every grid three dimensions.
constexpr std::uint16_t kDimensions = 3;

/// The hidden arguments that are not zero. The others are the remainders and offsets of OpenCL's grids, its
/// queue on the device, and the apertures that archs before gfx9 cannot read from a register.
enum class Hidden : std::uint8_t {
  BlocksX,
  BlocksY,
  BlocksZ,
  ThreadsX,
  ThreadsY,
  ThreadsZ,
  Dimensions,
  DynamicLds,
  Queue,
  Hostcalls,
  PrintfBuffer,
  Heap,
  GridSync
};

std::optional<Hidden> hidden_named(std::string_view value_kind) {
  static const auto* kinds =
      new std::unordered_map<std::string_view, Hidden>{{"hidden_block_count_x", Hidden::BlocksX},
                                                       {"hidden_block_count_y", Hidden::BlocksY},
                                                       {"hidden_block_count_z", Hidden::BlocksZ},
                                                       {"hidden_group_size_x", Hidden::ThreadsX},
                                                       {"hidden_group_size_y", Hidden::ThreadsY},
                                                       {"hidden_group_size_z", Hidden::ThreadsZ},
                                                       {"hidden_grid_dims", Hidden::Dimensions},
                                                       {"hidden_dynamic_lds_size", Hidden::DynamicLds},
                                                       {"hidden_queue_ptr", Hidden::Queue},
                                                       {"hidden_hostcall_buffer", Hidden::Hostcalls},
                                                       {"hidden_printf_buffer", Hidden::PrintfBuffer},
                                                       {"hidden_heap_v1", Hidden::Heap},
                                                       {"hidden_multigrid_sync_arg", Hidden::GridSync}};
  const auto found = kinds->find(value_kind);
  return found != kinds->end() ? std::optional(found->second) : std::nullopt;
}

/// Where the value is an address, this also readies the memory there.
std::uint64_t hidden_value(Hidden kind, const amdgcn::Dispatch& dispatch, bool cooperative) {
  HostServices& services = HostServices::get();
  switch (kind) {
    case Hidden::BlocksX:
      return dispatch.grid[0];
    case Hidden::BlocksY:
      return dispatch.grid[1];
    case Hidden::BlocksZ:
      return dispatch.grid[2];
    case Hidden::ThreadsX:
      return dispatch.block[0];
    case Hidden::ThreadsY:
      return dispatch.block[1];
    case Hidden::ThreadsZ:
      return dispatch.block[2];
    case Hidden::Dimensions:
      return kDimensions;
    case Hidden::DynamicLds:
      return dispatch.shared_bytes;
    case Hidden::Queue:
      return services.queue();
    case Hidden::Hostcalls:
      return services.begin_hostcalls();
    case Hidden::PrintfBuffer:
      return services.begin_printf_buffer();
    case Hidden::Heap:
      return services.begin_heap();
    case Hidden::GridSync:
      return cooperative ? services.begin_grid_sync(dispatch.block_count()) : 0;
  }
  return 0;
}

char* argument_bytes(amdgcn::Dispatch& dispatch) {
  return reinterpret_cast<char*>(dispatch.arguments.data());
}

/// What depends on the kernel. The codes are those of ROCm's runtime.
void validate_for(const Kernel& kernel, const amdgcn::Dispatch& dispatch, bool cooperative) {
  const amdgcn::Arch& arch = kernel.object->arch();
  const std::uint64_t lds_bytes = kernel.descriptor.lds_bytes + dispatch.shared_bytes;
  if (lds_bytes > dispatch.shared_limit) {
    dispatch.refuse(ErrorCode::InvalidValue,
                    text("invalid argument: %u bytes of static and %lu of dynamic shared memory, where a "
                         "block may have %lu",
                         kernel.descriptor.lds_bytes, dispatch.shared_bytes, dispatch.shared_limit));
  }
  if (dispatch.thread_count() > kernel.metadata.most_threads) {
    dispatch.refuse(
        ErrorCode::Faulted,
        text("launch failure: a block has %u threads, and the kernel's __launch_bounds__ allows %u",
             dispatch.thread_count(), kernel.metadata.most_threads));
  }
  if (const auto& required = kernel.metadata.required_block;
      required && !std::ranges::equal(*required, dispatch.block)) {
    dispatch.refuse(ErrorCode::InvalidConfiguration,
                    text("invalid configuration: the kernel was compiled for blocks of (%u,%u,%u) threads",
                         (*required)[0], (*required)[1], (*required)[2]));
  }
  if (dispatch.scratch_bytes > most_scratch_bytes(arch)) {
    dispatch.refuse(ErrorCode::InvalidValue,
                    text("invalid argument: a stack of %u bytes, where a lane may have %u",
                         dispatch.scratch_bytes, most_scratch_bytes(arch)));
  }
  const std::uint64_t resident =
      std::uint64_t{arch.processors} *
      amdgcn::resident_blocks(arch, kernel.descriptor, dispatch.thread_count(), lds_bytes);
  if (resident == 0) {
    dispatch.refuse(ErrorCode::Faulted,
                    text("launch failure: a block of %u threads needs more registers than a compute unit has",
                         dispatch.thread_count()));
  }
  if (cooperative && dispatch.block_count() > resident) {
    dispatch.refuse(ErrorCode::CooperativeLaunchTooLarge,
                    text("too many blocks in a cooperative launch: %lu, where %lu can be resident",
                         dispatch.block_count(), resident));
  }
}

void copy_arguments(const Kernel& kernel, const LaunchRequest& request, amdgcn::Dispatch& dispatch) {
  unsigned index = 0;
  for (const binary::AmdArgument& argument : kernel.metadata.arguments) {
    if (argument.is_hidden()) continue;
    const void* value = nullptr;
    if (request.argument_pointers != nullptr) {
      value = request.argument_pointers[index];
    } else if (argument.offset + argument.size <= request.packed_arguments.size()) {
      value = request.packed_arguments.data() + argument.offset;
    }
    ++index;
    if (argument.size == 0) continue;
    if (value == nullptr) {
      dispatch.refuse(
          ErrorCode::InvalidValue,
          text("invalid argument: the kernel's argument %u, of %u bytes at offset %u, is not given", index,
               argument.size, argument.offset));
    }
    std::memcpy(argument_bytes(dispatch) + argument.offset, value, argument.size);
  }
}

void write_packet(const Kernel& kernel, amdgcn::Dispatch& dispatch) {
  DispatchPacket packet{
      .header = kPacketHeader,
      .dimensions = kDimensions,
      .scratch_bytes = dispatch.scratch_bytes,
      .lds_bytes = static_cast<std::uint32_t>(kernel.descriptor.lds_bytes + dispatch.shared_bytes),
      .descriptor = kernel.descriptor_address,
      .arguments = reinterpret_cast<std::uintptr_t>(argument_bytes(dispatch))};
  for (int axis = 0; axis < 3; ++axis) {
    packet.block[axis] = dispatch.block[axis];
    packet.threads[axis] = dispatch.grid[axis] * dispatch.block[axis];
  }
  std::memcpy(argument_bytes(dispatch) + dispatch.packet_offset, &packet, sizeof packet);
}

}  // namespace

Launch::Launch(const Kernel& kernel, const LaunchRequest& request)
    : kernel_(&kernel), cooperative_(request.cooperative) {
  std::ranges::copy(request.grid, dispatch_.grid);
  std::ranges::copy(request.block, dispatch_.block);
  dispatch_.rules = device::VendorRules::Hip;
  dispatch_.shared_bytes = request.shared_bytes;
  dispatch_.shared_limit = kernel.object->arch().lds_per_block;
  dispatch_.program = dispatch_.traced = kernel.object;
  dispatch_.kernel = kernel.entry;
  dispatch_.caller = request.caller;
  dispatch_.code = kernel.object->code();
  dispatch_.descriptor = kernel.descriptor;
  dispatch_.scratch_bytes = std::max(kernel.descriptor.scratch_bytes,
                                     kernel.descriptor.uses_dynamic_stack() ? request.stack_bytes : 0);
  dispatch_.validate();
  validate_for(kernel, dispatch_, cooperative_);

  // Scalar loads are widened, so a line of zeros follows the arguments, and another the packet.
  constexpr std::uint32_t kLine = sizeof(device::LaunchConfig::ArgumentLine);
  const std::uint32_t lines = (kernel.metadata.kernarg_bytes + kLine - 1) / kLine;
  dispatch_.arguments.resize(lines + 3);
  dispatch_.packet_offset = (lines + 1) * kLine;
  copy_arguments(kernel, request, dispatch_);
}

void Launch::run(device::Device& device, device::WatchedCall& watch) const {
  amdgcn::Dispatch dispatch = dispatch_;
  write_packet(*kernel_, dispatch);
  bool has_hostcalls = false, has_printf_buffer = false;
  for (const binary::AmdArgument& argument : kernel_->metadata.arguments) {
    const std::optional<Hidden> kind = hidden_named(argument.value_kind);
    if (!kind) continue;
    const std::uint64_t value = hidden_value(*kind, dispatch, cooperative_);
    std::memcpy(argument_bytes(dispatch) + argument.offset, &value,
                std::min<std::size_t>(argument.size, sizeof value));
    has_hostcalls |= kind == Hidden::Hostcalls;
    has_printf_buffer |= kind == Hidden::PrintfBuffer;
  }
  HostServices& services = HostServices::get();
  dispatch.serve_host = [&] { return has_hostcalls ? services.hostcalls.serve() : ""; };
  dispatch.trap_message = [&] { return has_hostcalls ? services.hostcalls.first_error() : ""; };
  amdgcn::run(device, std::move(dispatch), watch);
  if (has_printf_buffer) services.print_buffer(kernel_->object->printf_formats());
}

}  // namespace kg::amdhsa
