// Waits, barriers, and the write-backs and invalidations of caches. LLVM's User Guide for AMDGPU Backend
// gives, under "Memory Model", the sequences of these that each arch needs.
#include "emu/amdgcn/block.hpp"

namespace kg::amdgcn {
namespace {

/// For each Queue, how many instructions may stay in flight.
struct WaitLimits {
  static constexpr unsigned kAny = 64;
  unsigned loads = kAny, stores = kAny, lds = kAny, scalars = kAny;
};

InstructionPointer make_wait(WaitLimits limits) {
  return make_instruction([=](Wave& wave, const Instruction&) {
    if (limits.loads < WaitLimits::kAny) wave.counters.wait(wave, Queue::VectorLoad, limits.loads);
    if (limits.stores < WaitLimits::kAny) wave.counters.wait(wave, Queue::VectorStore, limits.stores);
    if (limits.lds < WaitLimits::kAny) wave.counters.wait(wave, Queue::Lds, limits.lds);
    if (limits.scalars == 0) wave.counters.wait(wave, Queue::Scalar, 0);
  });
}

/// `limits` makes them from the instruction's number.
void add_wait(InstructionSet& set, std::string_view names, WaitLimits (*limits)(unsigned)) {
  set.add(names, [=](Decoding& decoding) {
    if (decoding.operands_left() == 2 && decoding.take().kind != Operand::Kind::Null)
      decoding.reject("with a register");
    return make_wait(limits(decoding.operands_left() != 0 ? decoding.take().integer & 0xFFFF : 0));
  });
}

void add_waits(InstructionSet& set) {
  set.add("s_waitcnt", [](Decoding& decoding) {
    decoding.flag("expcnt");
    const auto loads = static_cast<unsigned>(decoding.number("vmcnt", WaitLimits::kAny));
    const auto others = static_cast<unsigned>(decoding.number("lgkmcnt", WaitLimits::kAny));
    if (loads == 0) decoding.traits = kDrainsVectorMemory;
    return make_wait({.loads = loads, .lds = others, .scalars = others});
  });
  add_wait(set, "s_waitcnt_vmcnt s_wait_loadcnt", [](unsigned n) { return WaitLimits{.loads = n}; });
  add_wait(set, "s_waitcnt_vscnt s_wait_storecnt", [](unsigned n) { return WaitLimits{.stores = n}; });
  add_wait(set, "s_waitcnt_lgkmcnt", [](unsigned n) { return WaitLimits{.lds = n, .scalars = n}; });
  add_wait(set, "s_wait_dscnt", [](unsigned n) { return WaitLimits{.lds = n}; });
  add_wait(set, "s_wait_kmcnt", [](unsigned n) { return WaitLimits{.scalars = n}; });
  add_wait(set, "s_wait_loadcnt_dscnt",
           [](unsigned n) { return WaitLimits{.loads = n >> 8 & 63, .lds = n & 63}; });
  add_wait(set, "s_wait_storecnt_dscnt",
           [](unsigned n) { return WaitLimits{.stores = n >> 8 & 63, .lds = n & 63}; });
  add_wait(set, "s_wait_idle", [](unsigned) { return WaitLimits{0, 0, 0, 0}; });
}

InstructionPointer build_barrier(Decoding& decoding, bool arrives, bool waits) {
  constexpr I16 kBlockBarrier = -1;
  if (decoding.operands_left() != 0 && static_cast<I16>(decoding.take().integer) != kBlockBarrier)
    decoding.reject("for a named barrier");
  decoding.traits = kHasEffect;
  return make_instruction([=](Wave& wave, const Instruction&) {
    if (arrives) wave.owner().arrive_at_barrier(wave);
    if (waits) wave.owner().wait_at_barrier(wave);
  });
}

/// One lane of each block arrives, with the number of the other blocks.
InstructionPointer build_grid_barrier(Decoding& decoding) {
  decoding.flag("gds");
  decoding.traits = kHasEffect;
  return make_instruction([others = decoding.take_vector()](Wave& wave, const Instruction& self) {
    if (wave.exec() == 0) return;
    Block& block = wave.owner();
    Grid& grid = block.grid();
    device::HappensBefore& order = block.launch->happens_before;
    const auto word = reinterpret_cast<Address>(&grid.arrivals);
    block.require_other_blocks();
    if (!wave.awaited_grid_barrier) {
      wave.awaited_grid_barrier = grid.barriers_passed;
      const U32 completed = std::min(wave.counters.completed().global, block.clock);
      block.release_before(wave, completed, completed);
      order.release(word, block.serial(), false, wave.history.fenced_for_device,
                    wave.history.fenced_for_block);
      SpinWatch::note_progress(wave);
      if (grid.arrivals++ == wave.row(others)[std::countr_zero(wave.exec())]) {
        grid.arrivals = 0;
        ++grid.barriers_passed;
      }
    }
    if (wave.awaited_grid_barrier == grid.barriers_passed) {
      wave.spin.note_poll(self.site, grid.barriers_passed);
      return wave.jump(self, self);
    }
    wave.awaited_grid_barrier.reset();
    wave.history.acquired = order.acquire(word, block.serial(), wave.history.acquired);
    block.views_changed = true;
  });
}

/// Which stale lines an instruction drops.
enum class Invalidation : U8 { None, Block, Device, FirstOfTwo, SecondOfTwo };

void invalidate(Wave& wave, Invalidation which) {
  using enum Invalidation;
  if (which == None) return;
  if (which == FirstOfTwo || which == SecondOfTwo) {
    wave.invalidated[which == SecondOfTwo ? 1 : 0] = wave.history.acquired;
    const bool both = wave.invalidated[0] == wave.invalidated[1];
    if (which == SecondOfTwo && !both) return;
    which = both ? Device : Block;
  }
  wave.block->acquire(wave, which == Block ? device::kBlockScope : 0);
}

InstructionPointer make_cache_control(Decoding& decoding, Invalidation invalidation, bool writes_back) {
  const Queue queue =
      invalidation == Invalidation::None && !decoding.arch.is_cdna() ? Queue::VectorStore : Queue::VectorLoad;
  return make_instruction([=](Wave& wave, const Instruction& self) {
    wave.has_fenced |=
        writes_back || (invalidation != Invalidation::Block && invalidation != Invalidation::FirstOfTwo);
    invalidate(wave, invalidation);
    wave.counters.issue(wave, queue, {&self, writes_back ? PendingEffect::WriteBack : PendingEffect::None});
  });
}

void add_cache_control(InstructionSet& set) {
  using enum Invalidation;
  // On gfx942 and gfx950, sc1 names the device's scope and sc0 the block's.
  set.add("buffer_wbl2", [](Decoding& d) {
    d.flag("sc0");
    return make_cache_control(d, None, d.flag("sc1") || d.arch.generation == Generation::Cdna2);
  });
  set.add("buffer_inv", [](Decoding& d) {
    const bool of_block = d.flag("sc0");
    return make_cache_control(d, d.flag("sc1") ? Device : of_block ? Block : None, false);
  });
  set.add("buffer_wbinvl1 buffer_wbinvl1_vol",
          [](Decoding& d) { return make_cache_control(d, Device, false); });
  set.add("buffer_invl2", [](Decoding& d) { return make_cache_control(d, None, false); });
  set.add("buffer_gl0_inv", [](Decoding& d) { return make_cache_control(d, FirstOfTwo, false); });
  set.add("buffer_gl1_inv", [](Decoding& d) { return make_cache_control(d, SecondOfTwo, false); });
  set.add("global_inv global_wbinv", [](Decoding& d) {
    const std::string_view scope = d.text("scope").value_or("SCOPE_CU");
    return make_cache_control(d, scope == "SCOPE_CU" ? None : scope == "SCOPE_SE" ? Block : Device, false);
  });
  set.add("global_wb", [](Decoding& d) {
    d.flag("scope");
    return make_cache_control(d, None, true);
  });
}

}  // namespace

void add_synchronising_instructions(InstructionSet& set) {
  add_waits(set);
  set.add("s_barrier", [](Decoding& d) { return build_barrier(d, true, true); });
  set.add("s_barrier_signal", [](Decoding& d) { return build_barrier(d, true, false); });
  set.add("s_barrier_wait", [](Decoding& d) { return build_barrier(d, false, true); });
  set.add("ds_gws_barrier", build_grid_barrier);
  add_cache_control(set);
}

}  // namespace kg::amdgcn
