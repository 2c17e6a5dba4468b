// The registers that tell a thread where and when it is.
#include "device/clock.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/families.hpp"

namespace kg::ptx {
namespace {

using Uniform = U64 (*)(Warp& warp, unsigned axis);

/// A loop that waits for a time must get there before it is taken for a deadlock.
U64 read_clock(Warp& warp, unsigned) {
  constexpr U64 kNanosecondsPerRead = 1000;
  warp.cluster->require_order();
  return device::made_up_clock +=
         kNanosecondsPerRead * (1 + warp.launch().idle_polls + warp.progress.clock_reads++);
}

const Dispatch& dispatch_of(const Warp& warp) { return warp.cluster->dispatch(); }

U64 grid_workspace(const Warp& warp) {
  const Dispatch& dispatch = dispatch_of(warp);
  return dispatch.is_cooperative ? warp.launch().parameters.begin + dispatch.grid_workspace_offset() : 0;
}

/// Those that end in a dot have an axis.
const std::map<std::string_view, Uniform> kUniformRegisters = {
    {"%ntid.", [](Warp& warp, unsigned axis) -> U64 { return dispatch_of(warp).block[axis]; }},
    {"%ctaid.", [](Warp& warp, unsigned axis) -> U64 { return warp.block->index[axis]; }},
    {"%nctaid.", [](Warp& warp, unsigned axis) -> U64 { return dispatch_of(warp).grid[axis]; }},
    {"%clusterid.",
     [](Warp& warp, unsigned axis) -> U64 {
       return warp.block->index[axis] / dispatch_of(warp).cluster[axis];
     }},
    {"%nclusterid.",
     [](Warp& warp, unsigned axis) -> U64 {
       return dispatch_of(warp).grid[axis] / dispatch_of(warp).cluster[axis];
     }},
    {"%cluster_ctaid.",
     [](Warp& warp, unsigned axis) -> U64 {
       return warp.block->index[axis] % dispatch_of(warp).cluster[axis];
     }},
    {"%cluster_nctaid.", [](Warp& warp, unsigned axis) -> U64 { return dispatch_of(warp).cluster[axis]; }},
    {"%cluster_ctarank", [](Warp& warp, unsigned) -> U64 { return warp.block->rank; }},
    {"%cluster_nctarank", [](Warp& warp, unsigned) -> U64 { return dispatch_of(warp).cluster_size(); }},
    {"%is_explicit_cluster",
     [](Warp& warp, unsigned) -> U64 { return dispatch_of(warp).has_explicit_clusters ? kAllLanes : 0; }},
    {"%warpid", [](Warp& warp, unsigned) -> U64 { return warp.index_in_block; }},
    {"%nwarpid", [](Warp&, unsigned) -> U64 { return kThreadsPerProcessor / kLanes; }},
    {"%smid",
     [](Warp& warp, unsigned) -> U64 {
       return (warp.cluster->number() * dispatch_of(warp).cluster_size() + warp.block->rank) %
              warp.module().arch.processors;
     }},
    {"%nsmid", [](Warp& warp, unsigned) -> U64 { return warp.module().arch.processors; }},
    {"%gridid", [](Warp& warp, unsigned) -> U64 { return warp.launch().first_block; }},
    {"%dynamic_smem_size", [](Warp& warp, unsigned) -> U64 { return dispatch_of(warp).shared_bytes; }},
    {"%total_smem_size",
     [](Warp& warp, unsigned) -> U64 {
       return warp.kernel().static_shared_bytes + dispatch_of(warp).shared_bytes;
     }},
    {"%envreg1", [](Warp& warp, unsigned) -> U64 { return grid_workspace(warp) >> 32; }},
    {"%envreg2", [](Warp& warp, unsigned) -> U64 { return grid_workspace(warp); }},
    {"%clock", read_clock},
    {"%clock64", read_clock},
    {"%globaltimer", read_clock},
    {"%globaltimer_lo", read_clock},
};

const std::map<std::string_view, U32 (*)(U32 lane)> kLaneRegisters = {
    {"%laneid", [](U32 lane) { return lane; }},
    {"%lanemask_eq", [](U32 lane) { return 1U << lane; }},
    {"%lanemask_lt", [](U32 lane) { return ~(~0U << lane); }},
    {"%lanemask_le", [](U32 lane) { return ~(~1U << lane); }},
    {"%lanemask_ge", [](U32 lane) { return ~0U << lane; }},
    {"%lanemask_gt", [](U32 lane) { return ~1U << lane; }},
};

template <class T>
void read_uniform(Warp& warp, const Instruction& instruction) {
  warp.broadcast<T>(instruction.result(),
                    instruction.detail_as<Uniform>()(warp, instruction.modifiers.value));
}

void read_thread_index(Warp& warp, const Instruction& instruction) {
  warp.write(instruction.result(), warp.thread_index[instruction.modifiers.value].lanes);
}

void read_row(Warp& warp, const Instruction& instruction) {
  warp.write(instruction.result(), instruction.detail_as<Row>().lanes);
}

}  // namespace

Operand special_register(Decoding& d, std::string_view name) {
  Modifiers axis;
  if (name.size() > 2 && name[name.size() - 2] == '.') {
    axis.value = name.back() - 'x';
    Decoding::require(axis.value < 3);
    name.remove_suffix(1);
  }
  if (name == "%tid.") return d.computed(read_thread_index, kU32, {}, axis);

  Operand value{};
  const void* detail = nullptr;
  if (const auto of_lane = kLaneRegisters.find(name); of_lane != kLaneRegisters.end()) {
    Row row{};
    for (U32 lane = 0; lane < kLanes; ++lane) row.lanes[lane] = of_lane->second(lane);
    value = d.computed(read_row, kU32, {});
    detail = d.keep(row);
  } else {
    const auto uniform = kUniformRegisters.find(name);
    Decoding::require(uniform != kUniformRegisters.end());
    const bool is_wide = name == "%clock64" || name == "%globaltimer" || name == "%gridid";
    value = d.computed(is_wide ? read_uniform<U64> : read_uniform<U32>, is_wide ? kU64 : kU32, {}, axis);
    detail = static_cast<const void*>(&uniform->second);
  }
  d.decoder.draft.code.back().instruction.detail = detail;
  return value;
}

}  // namespace kg::ptx
