// Where a kernel enters the simulator: the hooks for accesses, and the calls that wait.
#include "sim/device_calls.hpp"

#include <kernelgate/plugin.hpp>

#include "device/access.hpp"
#include "sim/block.hpp"
#include "sim/host_calls.hpp"

namespace kg::sim {
namespace {

using device::AccessKind;

// The hooks' flags are passed to the device as they are.
static_assert(device::kReads == KG_SIM_READS && device::kWrites == KG_SIM_WRITES);
static_assert(device::kAtomic == KG_SIM_ATOMIC && device::kVolatile == KG_SIM_VOLATILE);
static_assert(device::kBlockScope == KG_SIM_BLOCK_SCOPE && device::kCompares == KG_SIM_COMPARES);
static_assert(device::kReleases == KG_SIM_RELEASES && device::kAcquires == KG_SIM_ACQUIRES);
static_assert(device::kOnlyShared == KG_SIM_ONLY_SHARED && device::kOnlyGlobal == KG_SIM_ONLY_GLOBAL);

Address address(const void* pointer) { return reinterpret_cast<Address>(pointer); }

/// The running thread; null in host code, and for an address on the thread's own stack.
[[gnu::always_inline]] inline Thread* thread_using(const void* pointer) {
  const auto stack = address(__builtin_frame_address(0));
  if ((address(pointer) ^ stack) >> Fibre::kStackShift == 0) return nullptr;
  const Fibre* fibre = Fibre::at(stack);
  return fibre != nullptr ? fibre->thread : nullptr;
}

/// The compilers call these hooks only for types that are aligned to their size, or to 8 bytes.
template <std::uint64_t Bytes, AccessKind How>
void on_plain(const void* pointer, const void* pc) {
  Thread* thread = thread_using(pointer);
  if (thread == nullptr) return;
  if constexpr (How == AccessKind::Write) block_of(*thread).judge_stores();
  device::check_plain_access<Bytes, How>(*thread, address(pointer), site_at(pc));
  if constexpr (How == AccessKind::Write)
    block_of(*thread).check_displaced_stores({*thread, address(pointer), Bytes, site_at(pc)}, How);
}

void on_access(const void* pointer, std::uint64_t bytes, std::uint32_t how, const void* pc) {
  Thread* thread = thread_using(pointer);
  if (thread == nullptr || bytes == 0) return;
  const bool writes = (how & device::kWrites) != 0;
  if (writes) block_of(*thread).judge_stores();
  device::check_access(*thread, address(pointer), bytes, how, site_at(pc));
  if (!writes) return;
  const AccessKind kind = (how & device::kAtomic) != 0 ? AccessKind::AtomicWrite : AccessKind::Write;
  block_of(*thread).check_displaced_stores({*thread, address(pointer), bytes, site_at(pc)}, kind);
}

void on_misaligned(const void* pointer, std::uint64_t alignment, const void* pc) {
  constexpr std::uint64_t kWidestAccess = 16;
  alignment = std::min(alignment, kWidestAccess);
  // A GPU keeps a thread's own arrays in registers, which have no alignment.
  Thread* thread = thread_using(pointer);
  if (thread == nullptr || address(pointer) % alignment == 0) return;
  const device::Access access{*thread, address(pointer), alignment, site_at(pc)};
  report_misaligned(access, alignment, region_near(access));
}

/// The running thread, about to wait in the function that this is inlined into.
[[gnu::always_inline]] inline Thread& arrive(const void* pc) {
  const Fibre* fibre = Fibre::current();
  if (fibre == nullptr) throw Failure("a barrier or wave operation was called from host code");
  Thread& thread = *fibre->thread;
  block_of(thread).judge_stores();
  const auto* frame = static_cast<const Address*>(__builtin_frame_address(0));
  std::uint64_t calls = 0;
  for (const Address* link = frame; (address(link) ^ address(frame)) >> Fibre::kStackShift == 0;
       link = reinterpret_cast<const Address*>(link[0])) {
    calls = (calls + link[1]) * 0x9E3779B97F4A7C15;
  }
  thread.wait = {site_at(pc), frame, calls};
  thread.block->count_step(thread, site_at(pc));
  return thread;
}

std::uint32_t on_barrier(std::int32_t vote, const void* pc) {
  Thread& thread = arrive(pc);
  return block_of(thread).barrier(thread, BarrierKind::Fenced, vote != 0);
}

void on_bare_barrier(const void* pc) {
  Thread& thread = arrive(pc);
  block_of(thread).barrier(thread, BarrierKind::Bare, false);
}

[[gnu::cold]] void report_bad_request(Thread& thread, bool bad_width) {
  WaveRequest& request = thread.request;
  Block& block = block_of(thread);
  FindingBuilder report(thread, block.trace_of(thread));
  if (report.should_report(FindingKind::Mask)) {
    const std::string what =
        bad_width ? text("width %d on a wave of %d lanes", request.width, block.launch->wave_size)
                  : text("mask 0x%lx, which leaves out its own lane %u", request.mask, block.lane_of(thread));
    report.fatal(
        bad_width ? "a shuffle's width does not divide the wave" : "a lane is not in its own mask",
        text("%s passes %s, at %s", report.block_and_thread().c_str(), what.c_str(), report.lines().c_str()));
  }
  if (bad_width) request.width = block.launch->wave_size;
  request.mask = 0;
  request.what = (request.what & KG_SIM_WAVE_OPERATION) | KG_SIM_WAVE_MASKLESS;
}

std::uint64_t on_wave(std::uint32_t what, std::uint64_t mask, std::uint64_t value, std::int32_t operand,
                      std::int32_t width, const void* pc) {
  Thread& thread = arrive(pc);
  Block& block = block_of(thread);
  const int wave_size = 1 << block.wave_shift;
  if ((what & KG_SIM_WAVE_NARROW_MASK) != 0 && mask == 0xFFFFFFFF) mask = ~LaneMask{0};
  // On 32 lanes ROCm ignores the upper half of a mask, in every call but __syncwarp.
  const bool keeps_upper_half =
      (what & KG_SIM_WAVE_EXACT_MASK) != 0 && (what & KG_SIM_WAVE_OPERATION) == KG_SIM_WAVE_SYNC;
  if (!keeps_upper_half) mask &= ~LaneMask{0} >> (64 - wave_size);
  thread.request = {what, operand, width, mask, value};

  const bool shuffles =
      (what & KG_SIM_WAVE_OPERATION) - KG_SIM_WAVE_INDEX <= KG_SIM_WAVE_XOR - KG_SIM_WAVE_INDEX;
  const bool bad_width = shuffles && (width <= 0 || width > wave_size || (width & (width - 1)) != 0);
  if (bad_width || ((what & KG_SIM_WAVE_MASKLESS) == 0 && (mask >> block.lane_of(thread) & 1) == 0)) {
    report_bad_request(thread, bad_width);
  }
  return block.wave_operation(thread);
}

void on_fence(std::uint32_t how, const void*) {
  const Fibre* fibre = Fibre::current();
  if (fibre == nullptr) return;
  Thread& thread = *fibre->thread;
  constexpr std::uint32_t kBothWays = KG_SIM_RELEASES | KG_SIM_ACQUIRES;
  if ((how & kBothWays) == 0) how |= kBothWays;
  thread.block->fence(thread, how);
}

std::uint64_t on_pause(const void* pc) {
  constexpr std::uint64_t kCyclesPerStep = 1000;
  Thread& thread = arrive(pc);
  Block& block = block_of(thread);
  block.yield(thread);
  return (block.launch->step_limit - block.steps_left) * kCyclesPerStep;
}

void on_stop(kg_status status, const char* what, const void* pc) {
  const Fibre* fibre = Fibre::current();
  const FindingKind kind = status == KG_UNSUPPORTED ? FindingKind::Unsupported : FindingKind::Trap;
  if (fibre == nullptr) return open_device().stop_in_host_code(kind, what, host_caller());
  FindingBuilder report(*fibre->thread, site_at(pc));
  if (kind == FindingKind::Unsupported) report.unsupported(what);
  report.cannot_be_waived(FindingKind::Trap);
  report.fatal("the kernel stopped itself",
               text("%s stopped at %s: %s", report.block_and_thread().c_str(), report.lines().c_str(), what));
}

void* on_heap_allocate(std::uint64_t bytes, const void* pc) {
  Block& block = block_of(*Fibre::current()->thread);
  block.require_order();
  const Trace caller = block.module().walk_stack(__builtin_frame_address(0), site_at(pc));
  return block.launch->memory.allocate(bytes, device::AccessRecord::kUnwritten, caller);
}

void on_heap_release(void* memory, const void* pc) {
  if (memory == nullptr) return;
  Thread& thread = *Fibre::current()->thread;
  thread.block->require_order();
  if (thread.block->launch->memory.owns(memory))
    return thread.block->launch->memory.release_in_launch(memory);
  FindingBuilder report(thread, site_at(pc));
  if (report.should_report(FindingKind::Bounds)) {
    report.fatal("a free of what is not an allocation",
                 text("%s frees memory that was never allocated, or is already freed, at %s",
                      report.block_and_thread().c_str(), report.lines().c_str()));
  }
}

template <int... Log>
void add_plain_hooks(kg_sim_api& api) {
  ((api.read[Log] = on_plain<1 << Log, AccessKind::Read>,
    api.write[Log] = on_plain<1 << Log, AccessKind::Write>),
   ...);
}

}  // namespace

void add_device_calls(kg_sim_api& api) {
  add_plain_hooks<0, 1, 2, 3, 4>(api);
  api.access = on_access;
  api.misaligned = on_misaligned;
  api.block_memory = []() -> char* {
    const Fibre* fibre = Fibre::current();
    return fibre != nullptr ? block_of(*fibre->thread).shared_memory : nullptr;
  };
  api.barrier = on_barrier;
  api.bare_barrier = on_bare_barrier;
  api.wave = on_wave;
  api.fence = on_fence;
  api.pause = on_pause;
  api.stop = on_stop;
  api.heap_allocate = on_heap_allocate;
  api.heap_release = on_heap_release;
}

}  // namespace kg::sim
