// A wave: its registers, where it is, and the loop that executes it.
#pragma once

#include <cstring>

#include "emu/amdgcn/counters.hpp"
#include "emu/amdgcn/decoding.hpp"
#include "emu/amdgcn/mode.hpp"
#include "emu/amdgcn/recent_reads.hpp"
#include "emu/amdgcn/spinning.hpp"

namespace kg::amdgcn {

using device::for_lanes;
using device::LaneMask;

class Block;

/// Where a value that was never written came from.
struct Origin {
  enum class Kind : U8 {
    Untouched,  ///< The register holds what it held when the wave started.
    Register,   ///< The instruction at `site` read such a register.
    Loaded,     ///< The instruction at `site` loaded it, and it has only been moved since.
    Computed    ///< It was worked out from what the instruction at `site` loaded.
  };
  bool is_memory() const { return kind >= Kind::Loaded; }

  Kind kind = Kind::Untouched;
  Site site = Site::None;
};

struct RegisterState {
  /// The lanes whose value depends on something that was never written. For a scalar register, all or none.
  LaneMask undefined = 0;
  /// Loads in flight: those to the low half in the low byte, and those to the high half in the high byte.
  U16 busy = 0;
  Origin::Kind origin_kind = Origin::Kind::Untouched;
  Site origin_site = Site::None;
};

enum class WaveStatus : U8 { Running, Paused, AtBarrier, Ended };

struct Wave : device::ThreadState {
  struct alignas(64) VectorFile {
    U32 words[(kRegisterCount - kFirstVector) * kRow];
  };

  Block& owner() const;
  const Arch& arch() const;

  U32* row(Register reg) const { return vectors->words + (reg - kFirstVector) * kRow; }
  U64 pair(Register reg) const {
    U64 value = 0;
    std::memcpy(&value, scalars + reg, sizeof value);
    return value;
  }
  U64 read(const ScalarSource& source) const {
    return source.count == 0 ? source.constant : source.count == 1 ? scalars[source.reg] : pair(source.reg);
  }
  void write(Register reg, bool wide, U64 value) {
    if (wide) return static_cast<void>(std::memcpy(scalars + reg, &value, sizeof value));
    scalars[reg] = static_cast<U32>(value);
  }
  /// A lane mask takes two scalar registers in a wave of 64 lanes, and one in a wave of 32.
  LaneMask mask(Register reg) const { return size == 64 ? pair(reg) : scalars[reg]; }
  void set_mask(Register reg, LaneMask lanes) { write(reg, size == 64, lanes); }
  LaneMask exec() const { return mask(kExec); }
  /// Sets the given lanes of a vector register.
  void set_lanes(Register reg, const U32* values, LaneMask lanes);

  /// Becomes the wave with this number in a block that is starting.
  void start(unsigned number, const U32 (&block_index)[3]);
  /// Executes until its status changes.
  void run();
  /// Goes to an instruction other than the next.
  void jump(const Instruction& from, const Instruction& to);
  /// The instruction at an offset in the code object. It is a finding if there is none.
  const Instruction& instruction_at(const Instruction& from, U64 offset);

  /// Makes findings name the first active lane.
  void select_first_lane();
  [[noreturn]] void trap(Site site, const char* title, const std::string& message);
  [[noreturn]] void unsupported(Site site, const std::string& what);
  /// The assembly at a site, for a finding.
  std::string quoted(Site site) const;

  const Instruction* pc = nullptr;
  WaveStatus status = WaveStatus::Ended;
  /// Set while an instruction is tried on other values than the real ones. See undefined_values.hpp.
  bool rehearsing = false;
  unsigned size = 64;
  LaneMask all_lanes = 0;
  Mode mode{};
  U32 scalars[kFirstVector] = {};
  // Most of a register file is never touched, so it is left as the allocator gives it.
  std::unique_ptr<VectorFile> vectors = std::make_unique_for_overwrite<VectorFile>();
  RegisterState states[kRegisterCount];
  /// The registers that the kernel was given, in each of the two files.
  unsigned vector_count = 0, accumulator_count = 0;
  /// What the undefined lanes would hold, had the unwritten registers and memory held something else.
  std::unique_ptr<U32[]> alternates;

  std::vector<U8> scratch;                ///< The bytes of lane 0, then those of lane 1, and so on.
  std::vector<const Instruction*> calls;  ///< Those that have not returned, outermost first.
  Site landed_at = Site::None;            ///< The target of the last jump.
  Counters counters;
  SpinWatch spin;
  RecentReads global_reads, lds_reads;

  /// On RDNA 4 a wave arrives at a barrier first, and waits for it later.
  bool has_arrived = false, barrier_is_open = false;
  U32 arrival_clock = 0;
  device::CompletedClocks completed_at_arrival{};
  bool has_fenced = false;  ///< Whether it has written back or invalidated a cache.
  /// What it had acquired when it last invalidated the first and the second of RDNA 3's caches.
  device::HappensBefore::View invalidated[2] = {};
  std::optional<U32> awaited_grid_barrier;  ///< How many had been passed when it arrived.
};

/// Such as "v3".
std::string register_name(Register reg);

}  // namespace kg::amdgcn
