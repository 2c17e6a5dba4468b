#include "emu/ptx/warp.hpp"

#include <utility>

#include "emu/ptx/cluster.hpp"
#include "emu/ptx/costs.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

constexpr int kLoopsPerTurn = 1024;
/// A turn of a loop counts as this many accesses, towards the limit past which a block is endless.
constexpr int kStepsPerLoop = 8;
constexpr unsigned kDeepestCall = 4096;

bool is_behind(const Path& one, const Path& other) {
  return one.frame->depth != other.frame->depth ? one.frame->depth > other.frame->depth : one.pc < other.pc;
}

[[gnu::noinline]] void note_first_run(const Warp& warp, const Instruction& instruction) {
  if (warp.launch().counter != nullptr) return count_instruction(warp, instruction);
  warp.module().note_run(instruction.has_run, instruction.site);
}

}  // namespace

void Warp::join(Cluster& owner, Block& own_block, unsigned number) {
  const Dispatch& dispatch = owner.dispatch();
  cluster = &owner;
  block = &own_block;
  index = number;
  index_in_block = number % (dispatch.thread_stride() / kLanes);
  kernel_ = dispatch.code;
  banks_[1] = reinterpret_cast<U8*>(const_cast<Row*>(kernel_->constants.data()));
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const U32 thread = index_in_block * kLanes + lane, row = thread / dispatch.block[0];
    thread_index[0].lanes[lane] = thread % dispatch.block[0];
    thread_index[1].lanes[lane] = row % dispatch.block[1];
    thread_index[2].lanes[lane] = row / dispatch.block[1];
  }
}

void Warp::start() {
  const unsigned count = cluster->dispatch().thread_count() - index_in_block * kLanes;
  live = active = lanes = count >= kLanes ? kAllLanes : (1U << count) - 1;
  for (unsigned lane = 0; lane < kLanes; ++lane) cluster->start_thread(threads[lane], index * kLanes + lane);
  progress = {};
  pass = Pass::Only;
  gathered = nullptr;
  load_count = 0;
  paths.clear();
  uncertain.clear();
  recent_loads.clear();
  committed_products.clear();
  for (AsyncGroups* groups : {&copies, &bulk_reads, &bulk_writes}) groups->clear();
  for (const std::unique_ptr<Frame>& one : frames_) one->lanes = 0;
  frame = nullptr;
  enter(kernel_->routines.front(), nullptr);
}

void Warp::use_frame(Frame* used) {
  frame = used;
  banks_[0] = reinterpret_cast<U8*>(used->rows.get());
}

void Warp::run() {
  for (Path& path : paths) path.state = Path::State::Ready;
  for (loops_left_ = kLoopsPerTurn; loops_left_ > 0;) {
    Path* next = nullptr;
    for (Path& path : paths) {
      if (path.state == Path::State::Ready && (next == nullptr || is_behind(path, *next))) next = &path;
    }
    if (next == nullptr) return;
    pc = next->pc;
    active = next->lanes;
    use_frame(next->frame);
    *next = paths.back();
    paths.pop_back();

    limit_ = frame->routine->code.data() + frame->routine->code.size();
    for (const Path& path : paths) {
      if (path.state == Path::State::Ready && path.frame == frame) limit_ = std::min(limit_, path.pc);
    }
    run_path();
    if (active != 0) add_path({pc, frame, active});
  }
}

void Warp::run_path() {
  do {
    const Instruction& instruction = *pc++;
    lanes = active;
    if (instruction.is_guarded) {
      if (frame->undefined_count != 0) check_guard(*this, instruction);
      lanes &= holding(instruction.guard) ^ instruction.guard_flips;
      if (lanes == 0) continue;
    }
    if (!Module::is_set(instruction.has_run)) [[unlikely]] {
      note_first_run(*this, instruction);
    }
    if (frame->undefined_count != 0 || progress.products_issued != progress.products_done) {
      execute_with_checks(*this, instruction);
    } else {
      instruction.execute(*this, instruction);
    }
  } while (pc < limit_);
}

void Warp::add_path(Path added) {
  for (Path& path : paths) {
    if (path.pc != added.pc || path.frame != added.frame) continue;
    path.lanes |= added.lanes;
    // More lanes may be what it was waiting for.
    path.state = added.state == Path::State::Paused ? added.state : Path::State::Ready;
    return;
  }
  paths.push_back(added);
}

void Warp::split(Lanes leaving, const Instruction* from, Path::State state) {
  if (leaving != 0) add_path({from, frame, leaving, state});
  active &= ~leaving;
  limit_ = nullptr;
}

void Warp::jump(const Instruction* target, Site site) {
  if (lanes != active) split(active & ~lanes, pc, Path::State::Ready);
  if (std::exchange(pc, target) <= target) return;
  cluster->steps_left -= kStepsPerLoop - 1;
  cluster->count_step(threads[first_lane()], site);
  if (--loops_left_ > 0) return;
  cluster->round.has_worked = true;
  limit_ = nullptr;
}

void Warp::grow_stacks(U32 bytes) {
  if (bytes <= stack_stride_) return;
  const std::size_t stride = std::max<std::size_t>(bytes, 2 * stack_stride_);
  std::vector<U8> grown(kLanes * stride);
  for (unsigned lane = 0; lane < kLanes && stack_stride_ != 0; ++lane)
    std::memcpy(&grown[lane * stride], stack_of(lane), stack_stride_);
  stacks_ = std::move(grown);
  stack_stride_ = stride;
}

/// Lanes that make the same call at different times share a frame, so that they can meet in it.
Frame& Warp::frame_for(const Routine& routine, const Instruction* call) {
  Frame* free = nullptr;
  for (const std::unique_ptr<Frame>& one : frames_) {
    if (one->lanes == 0 && free == nullptr) free = one.get();
    if (one->lanes != 0 && one->caller == frame && one->call == call && one->routine == &routine) return *one;
  }
  if (free == nullptr) free = frames_.emplace_back(std::make_unique<Frame>()).get();
  if (free->capacity < routine.rows) {
    free->capacity = routine.rows;
    free->rows = std::make_unique<Row[]>(routine.rows);
    free->alternates = std::make_unique_for_overwrite<Row[]>(routine.rows);
  }
  if (free->undefined_count != 0 || free->has_had_products) free->states.clear();
  free->states.resize(routine.rows);
  free->undefined_count = 0;
  free->has_had_products = false;
  free->routine = &routine;
  free->caller = frame;
  free->call = call;
  free->depth = frame != nullptr ? frame->depth + 1 : 0;
  free->stack_offset = frame != nullptr ? stack_end() : 0;
  return *free;
}

Frame& Warp::enter(const Routine& routine, const Instruction* call) {
  if (call != nullptr &&
      (frame->depth == kDeepestCall || stack_end() + routine.frame_bytes > kMostStackBytes)) {
    device::FindingBuilder finding = report(*call);
    finding.cannot_be_waived(device::FindingKind::Bounds);
    finding.fatal("the stack overflows",
                  "the calls of " + finding.block_and_thread() + " nest too deeply at " + finding.lines());
  }
  Frame& entered = frame_for(routine, call);
  entered.lanes |= lanes;
  grow_stacks(entered.stack_offset + routine.frame_bytes);
  for_lanes(routine.frame_bytes != 0 ? lanes : 0, [&](unsigned lane) {
    std::memset(stack_of(lane) + entered.stack_offset, 0xFF, routine.frame_bytes);
  });
  mark_unwritten_registers(entered, lanes);
  add_path({routine.code.data(), &entered, lanes});
  active &= ~lanes;
  limit_ = nullptr;
  return entered;
}

void Warp::leave() {
  frame->lanes &= ~lanes;
  add_path({frame->call + 1, frame->caller, lanes});
  active &= ~lanes;
  limit_ = nullptr;
}

void Warp::end_lanes() {
  for (Frame* one = frame; one != nullptr; one = one->caller) one->lanes &= ~lanes;
  live &= ~lanes;
  active &= ~lanes;
  limit_ = nullptr;
  cluster->note_exit(*this);
}

void Warp::note_poll(Site site, U64 digest, bool is_global) {
  const U64 poll = digest * 31 + static_cast<U32>(site);
  if (std::ranges::count(progress.polls, poll) == 0) {
    progress.polls[progress.poll_count++ % std::size(progress.polls)] = poll;
    return;
  }
  progress.last_poll = site;
  progress.awaited_mbarrier = 0;
  (is_global ? cluster->round.polls_global : cluster->round.polls_shared) = this;
  make_way();
}

Lanes Warp::holding(Operand predicate) const {
  const U32* const row = values(predicate);
  Lanes all = 0;
  for (U32 lane = 0; lane < kLanes; ++lane) all |= row[lane] & 1U << lane;
  return all;
}

void Warp::write_predicate(Operand operand, Lanes holding) {
  alignas(32) U32 all[kLanes];
  for (U32 lane = 0; lane < kLanes; ++lane) all[lane] = lane_bits(holding, lane);
  write(operand, all);
}

void Warp::write_some(U32* __restrict to, const U32* __restrict from, Lanes lanes) {
  for (U32 lane = 0; lane < kLanes; ++lane) to[lane] ^= (to[lane] ^ from[lane]) & lane_bits(lanes, lane);
}

void Warp::write_some(U64* __restrict to, const U64* __restrict from, Lanes lanes) {
  for (U64 lane = 0; lane < kLanes; ++lane) to[lane] ^= (to[lane] ^ from[lane]) & -(U64{lanes} >> lane & 1);
}

void branch(Warp& warp, const Instruction& instruction) {
  warp.jump(&instruction.detail_as<Instruction>(), instruction.site);
}

}  // namespace kg::ptx
