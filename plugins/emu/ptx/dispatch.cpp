#include "emu/ptx/dispatch.hpp"

#include "device/text.hpp"
#include "emu/common/block_supply.hpp"
#include "emu/ptx/cluster.hpp"

namespace kg::ptx {
namespace {

using device::ErrorCode;
using device::text;

/// Each quarter of a processor has its own registers, and gives them to whole warps.
unsigned resident_warps(const Kernel& kernel) {
  constexpr unsigned kQuarters = 4, kGranule = 8;
  const unsigned registers = round_up(std::max(registers_of(kernel), 1U), kGranule);
  return std::min(kRegistersPerProcessor / kQuarters / (registers * kLanes) * kQuarters,
                  kThreadsPerProcessor / kLanes);
}

void validate_block(const Dispatch& dispatch) {
  const Kernel& kernel = *dispatch.code;
  const unsigned threads = dispatch.thread_count();
  if (const auto required = kernel.directive("reqntid");
      required && !std::ranges::equal(*required, dispatch.block)) {
    dispatch.refuse(ErrorCode::InvalidValue,
                    text("invalid argument: the kernel was compiled for blocks of (%u,%u,%u) threads",
                         (*required)[0], (*required)[1], (*required)[2]));
  }
  if (threads <= most_threads(kernel)) return;
  if (threads > resident_warps(kernel) * kLanes) {
    dispatch.refuse(ErrorCode::OutOfResources,
                    text("too many resources requested for launch: %u threads with %u registers each",
                         threads, registers_of(kernel)));
  }
  dispatch.refuse(
      ErrorCode::InvalidValue,
      text("invalid argument: a block has %u threads, and the kernel's __launch_bounds__ allows %u", threads,
           most_threads(kernel)));
}

void validate_cluster(Dispatch& dispatch, bool allows_large_clusters) {
  const auto refuse = [&](const std::string& why) {
    dispatch.refuse(ErrorCode::InvalidClusterSize, "invalid cluster size: " + why);
  };
  if (const auto required = dispatch.code->directive("reqnctapercluster")) {
    if (dispatch.has_explicit_clusters && !std::ranges::equal(*required, dispatch.cluster))
      refuse("the kernel was compiled for another");
    std::ranges::copy(*required, dispatch.cluster);
    dispatch.has_explicit_clusters = true;
  }
  const U32 most = !dispatch.code->module.arch.is_hopper() ? 1 : allows_large_clusters ? 16 : 8;
  for (int d = 0; d < 3; ++d) {
    if (dispatch.cluster[d] == 0 || dispatch.grid[d] % dispatch.cluster[d] != 0)
      refuse(
          text("grid.%c is %u, which is no multiple of %u", "xyz"[d], dispatch.grid[d], dispatch.cluster[d]));
  }
  if (std::ranges::max(dispatch.cluster) > most || dispatch.cluster_size() > most)
    refuse(text("a cluster may have %u blocks", most));
}

U64 resident_on_card(const Dispatch& dispatch) {
  return U64{dispatch.code->module.arch.processors} *
         resident_blocks(*dispatch.code, dispatch.thread_count(), dispatch.shared_bytes);
}

}  // namespace

unsigned registers_of(const Kernel& kernel) {
  const auto found = kernel.module.registers.find(kernel.function.name);
  return found != kernel.module.registers.end() ? found->second : 0;
}

unsigned most_threads(const Kernel& kernel) {
  U64 most = std::min(device::kMostBlockThreads, resident_warps(kernel) * kLanes);
  for (const char* name : {"maxntid", "reqntid"}) {
    if (const auto bound = kernel.directive(name))
      most = std::min(most, U64{(*bound)[0]} * (*bound)[1] * (*bound)[2]);
  }
  return most;
}

unsigned resident_blocks(const Kernel& kernel, unsigned threads, U64 dynamic_shared_bytes) {
  constexpr U64 kSharedGranule = 128;
  const U64 shared =
      round_up(kReservedSharedBytes + kernel.static_shared_bytes + dynamic_shared_bytes, kSharedGranule);
  const unsigned warps = round_up(std::max(threads, 1U), kLanes) / kLanes;
  return std::min<U64>({kBlocksPerProcessor, resident_warps(kernel) / warps,
                        kernel.module.arch.shared_per_processor / shared});
}

void validate(Dispatch& dispatch, bool allows_large_clusters) {
  dispatch.rules = device::VendorRules::Cuda;
  dispatch.program = &dispatch.code->module;
  dispatch.kernel = dispatch.code->entry;
  dispatch.validate();
  validate_block(dispatch);
  validate_cluster(dispatch, allows_large_clusters);
  if (dispatch.is_cooperative && dispatch.block_count() > resident_on_card(dispatch)) {
    dispatch.refuse(ErrorCode::CooperativeLaunchTooLarge,
                    text("too many blocks in a cooperative launch: %lu, where %lu can be resident",
                         dispatch.block_count(), resident_on_card(dispatch)));
  }
  dispatch.resident_blocks = std::max<U64>(resident_on_card(dispatch) / dispatch.cluster_size(), 1);
  dispatch.arguments.resize(dispatch.grid_workspace_offset() / sizeof(Dispatch::ArgumentLine) + 1);
}

LaunchOutcome run(device::Device& device, const Dispatch& dispatch, device::WatchedCall& watch) {
  Grid grid{dispatch};
  BlockSupply<Cluster, Grid> supply(grid);
  device.run(dispatch, watch, supply);
  return {grid.first_block, grid.lets_dependents_start};
}

}  // namespace kg::ptx
