#include "emu/amdgcn/wave.hpp"

#include "device/finding_builder.hpp"
#include "device/text.hpp"
#include "emu/amdgcn/block.hpp"
#include "emu/amdgcn/costs.hpp"
#include "emu/amdgcn/hazards.hpp"
#include "emu/amdgcn/undefined_values.hpp"

namespace kg::amdgcn {
namespace {

[[gnu::noinline]] void execute_with_checks(Wave& wave, const Instruction& instruction, LaneMask lanes) {
  LaneMask undefined = 0;
  unsigned busy = 0;
  for (const RegisterUse& use : instruction.reads()) {
    undefined |= wave.states[use.reg].undefined & lanes;
    busy |= wave.states[use.reg].busy;
  }
  for (const RegisterUse& use : instruction.writes()) {
    if (undefined == 0) wave.states[use.reg].undefined &= is_vector(use.reg) ? ~lanes : 0;
    busy |= wave.states[use.reg].busy;
  }
  if (undefined != 0 || busy != 0) wave.select_first_lane();
  if (busy != 0) {
    if (instruction.hazard != nullptr) check_hazard(wave, instruction);
    wave.counters.check_uses(wave, instruction);
  }
  if (undefined != 0) return execute_on_undefined_values(wave, instruction);
  instruction.execute(wave);
}

[[gnu::noinline]] void note_first_execution(const Wave& wave, const Instruction& instruction) {
  if (wave.block->launch->counter != nullptr) return count_instruction(wave, instruction);
  wave.owner().dispatch().traced->note_run(instruction.has_run, instruction.site);
}

/// Not 0 if any of four registers is busy, or undefined in one of the lanes.
[[gnu::always_inline]] inline U64 needs_checks(const Wave& wave, const Register* four, LaneMask lanes) {
  const RegisterState &a = wave.states[four[0]], &b = wave.states[four[1]], &c = wave.states[four[2]],
                      &d = wave.states[four[3]];
  return ((a.undefined | b.undefined | c.undefined | d.undefined) & lanes) | a.busy | b.busy | c.busy |
         d.busy;
}

}  // namespace

void Wave::run() {
  while (status == WaveStatus::Running) {
    const Instruction& instruction = *pc;
    pc = instruction.next;
    // Unrolled code is too large for the host's first cache.
    for (const int line : {0, 1, 2, 3}) __builtin_prefetch(reinterpret_cast<const char*>(pc) + 64 * line);
    const LaneMask lanes = exec() | instruction.extra_lanes;
    const Register* const watched = instruction.watched.data();
    if (!device::TracedProgram::is_set(instruction.has_run) && exec() != 0) [[unlikely]] {
      note_first_execution(*this, instruction);
    }
    // With no lane active, it may still define a scalar register.
    if (lanes == 0 || needs_checks(*this, watched, lanes) != 0 ||
        (watched[4] != kAlwaysReady && needs_checks(*this, watched + 4, lanes) != 0)) {
      execute_with_checks(*this, instruction, lanes);
    } else {
      instruction.execute(*this);
    }
  }
}

void Wave::set_lanes(Register reg, const U32* values, LaneMask lanes) {
  U32* const to = row(reg);
  if (lanes == all_lanes) return each_lane(size, [&](std::size_t lane) { to[lane] = values[lane]; });
  for (std::size_t first = 0; first < size; first += 32, lanes >>= 32) {
    const auto half = static_cast<U32>(lanes);
    each_lane(32, [&](std::size_t i) {
      const U32 chosen = 0 - (half >> static_cast<U32>(i) & 1);
      to[first + i] = (values[first + i] & chosen) | (to[first + i] & ~chosen);
    });
  }
}

void Wave::jump(const Instruction& from, const Instruction& to) {
  pc = &to;
  if (rehearsing) return;
  landed_at = to.site;
  if (to.site <= from.site) spin.note_loop(*this, from.site);
}

const Instruction& Wave::instruction_at(const Instruction& from, U64 offset) {
  const Instruction* found = owner().code().at(offset, size);
  if (found == nullptr) trap(from.site, "a jump leaves the code", "");
  return *found;
}

void Wave::select_first_lane() { owner().select_lane(*this, exec() != 0 ? std::countr_zero(exec()) : 0); }

void Wave::trap(Site site, const char* title, const std::string& message) {
  select_first_lane();
  device::FindingBuilder report(*this, site);
  report.cannot_be_waived(device::FindingKind::Trap);
  report.fatal(title, report.block_and_thread() + " reached " + quoted(site) + " at " + report.lines() +
                          (message.empty() ? "" : ": " + message));
}

void Wave::unsupported(Site site, const std::string& what) {
  device::FindingBuilder(*this, site).unsupported(what);
}

std::string Wave::quoted(Site site) const { return owner().code().quoted(site, size); }

std::string register_name(Register reg) {
  if (reg >= kFirstAccumulator) return device::text("a%d", reg - kFirstAccumulator);
  if (is_vector(reg)) return device::text("v%d", reg - kFirstVector);
  return reg == kVcc || reg == kVcc + 1 ? "vcc" : reg == kM0 ? "m0" : device::text("s%d", reg);
}

}  // namespace kg::amdgcn
