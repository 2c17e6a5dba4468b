// A warp. Its lanes may be on different paths through the code, and each path runs until it must wait.
#pragma once

#include <cstring>

#include "device/finding_builder.hpp"
#include "emu/ptx/async_groups.hpp"
#include "emu/ptx/frame.hpp"
#include "emu/ptx/kernel.hpp"

namespace kg::ptx {

using device::for_lanes;

class Cluster;
struct Block;

/// All ones if the lane is among them.
inline U32 lane_bits(Lanes lanes, U32 lane) { return -(lanes >> lane & 1); }

/// The lanes for which `holds(lane)`.
template <class Test>
Lanes lanes_where(const Test& holds) {
  Lanes lanes = 0;
  for (U32 lane = 0; lane < kLanes; ++lane) lanes |= (holds(lane) ? 1U : 0U) << lane;
  return lanes;
}

/// Lanes that are at the same instruction of the same call.
struct Path {
  enum class State : U8 {
    Ready,
    Waiting,  ///< It will try its instruction again.
    Paused    ///< It has made way for others.
  };

  const Instruction* pc;
  Frame* frame;
  Lanes lanes;
  State state = State::Ready;
};

/// Which values an instruction is being executed on. See undefined_values.hpp.
enum class Pass : U8 { Only, Alternate, Real };

class Warp {
 public:
  static constexpr unsigned kBarriers = 16;

  void join(Cluster& owner, Block& own_block, unsigned number);
  void start();
  /// Runs its paths until each waits, has made way or has ended.
  void run();

  // Registers. T is U32, or U64 for a wide one.

  template <class T = U32>
  T* values(Operand operand) const {
    return reinterpret_cast<T*>(banks_[operand.bits & Operand::kConstant] + operand.offset());
  }
  template <class T = U32>
  T first_value(Operand operand) const {
    return values<T>(operand)[first_lane()];
  }
  /// Changes only `lanes`.
  template <class T>
  void write(Operand operand, const T (&from)[kLanes]) {
    if (lanes != kAllLanes) return write_some(values<T>(operand), from, lanes);
    std::memcpy(values<T>(operand), from, sizeof from);
  }
  template <class T>
  void broadcast(Operand operand, T value) {
    alignas(32) T all[kLanes];
    std::ranges::fill(all, value);
    write(operand, all);
  }
  void write_predicate(Operand operand, Lanes holding);
  Lanes holding(Operand predicate) const;
  static void write_some(U32* to, const U32* from, Lanes lanes);
  static void write_some(U64* to, const U64* from, Lanes lanes);

  // The flow of control, for the running path.

  /// These lanes go on from `from` as a path of their own.
  void split(Lanes leaving, const Instruction* from, Path::State state);
  /// These lanes will try the instruction again.
  void hold(Lanes held, const Instruction& instruction) { split(held, &instruction, Path::State::Waiting); }
  /// Lets others run after this instruction.
  void make_way() { split(active, pc, Path::State::Paused); }
  void jump(const Instruction* target, Site site);
  /// `lanes` enter a function. Returns its frame.
  Frame& enter(const Routine& routine, const Instruction* call);
  /// `lanes` return to their caller.
  void leave();
  void end_lanes();
  void use_frame(Frame* used);
  void add_path(Path added);

  /// An atomic or volatile access has read values that `digest` stands for. If they are as before, the lanes
  /// are waiting for a change, and make way.
  void note_poll(Site site, U64 digest, bool is_global);

  unsigned first_lane() const { return std::countr_zero(lanes); }
  U8* stack_of(unsigned lane) { return &stacks_[lane * stack_stride_]; }
  /// The end of the running function's frame.
  U32 stack_end() const { return frame->stack_offset + frame->routine->frame_bytes; }
  const Kernel& kernel() const { return *kernel_; }
  Module& module() const { return kernel_->module; }
  device::LaunchState& launch() const { return *threads[0].block->launch; }
  /// About the first of `lanes`.
  device::FindingBuilder report(const Instruction& instruction) {
    return {threads[first_lane()], instruction.site};
  }

  const Instruction* pc = nullptr;  ///< The next instruction.
  Frame* frame = nullptr;
  Lanes active = 0;  ///< The running path's.
  Lanes lanes = 0;   ///< Those of them for which the instruction's guard holds.
  Lanes live = 0;    ///< Those that have not exited.
  Pass pass = Pass::Only;
  /// Where lanes meet from different instructions, this holds the value that each has brought.
  const void* gathered = nullptr;
  std::vector<Path> paths;  ///< All but the running one.

  Cluster* cluster = nullptr;
  Block* block = nullptr;
  unsigned index = 0;  ///< In the cluster.
  unsigned index_in_block = 0;
  Row thread_index[3];
  device::ThreadState threads[kLanes];

  /// Zero when the warp starts.
  struct Progress {
    Lanes arrived[kBarriers + 1];  ///< At each barrier, while others have yet to. The last is the cluster's.
    Lanes held[kBarriers + 1];     ///< Until it opens.
    Site aligned_barrier;          ///< Where the lanes that have arrived did so, if all must.
    bool is_in_cluster_barrier;
    U32 votes, voters;  ///< Of the last bar.red.
    U32 clock_reads;
    U32 products_issued, products_done;
    U64 polls[4];
    unsigned poll_count;
    Site last_poll;
    U32 awaited_mbarrier;  ///< The address of the last that it found incomplete, or 0.
  } progress{};
  std::vector<U32> committed_products;
  AsyncGroups copies, bulk_reads, bulk_writes;

  /// Instructions that only compute, and that some lanes execute or skip by an undefined value.
  struct UncertainCode {
    const Instruction *first, *end;
    Lanes lanes;
    Origin origin;
  };
  std::vector<UncertainCode> uncertain;

  /// The last plain loads, in a kernel whose atomics may validate what those read.
  struct RecentLoad {
    Site site;
    Lanes lanes;
    Address at[kLanes];
  };
  std::vector<RecentLoad> recent_loads;
  std::size_t load_count = 0;

 private:
  void run_path();
  Frame& frame_for(const Routine& routine, const Instruction* call);
  void grow_stacks(U32 bytes);

  U8* banks_[2] = {};  ///< The frame's registers, and the constants.
  /// The running path stops when it gets here, since another is then no further.
  const Instruction* limit_ = nullptr;
  int loops_left_ = 0;
  const Kernel* kernel_ = nullptr;
  std::vector<std::unique_ptr<Frame>> frames_;
  std::vector<U8> stacks_;
  std::size_t stack_stride_ = 0;
};

// The instructions that decoding itself adds.

void branch(Warp& warp, const Instruction& instruction);
void return_from_routine(Warp& warp, const Instruction& instruction);
void converge_whole_warp(Warp& warp, const Instruction& instruction);
/// Waits for the lanes of the mask that is its source. The next instruction is what they then do together.
void converge_lanes(Warp& warp, const Instruction& instruction);

}  // namespace kg::ptx
