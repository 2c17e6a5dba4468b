#include "emu/amdgcn/wave.hpp"

#include "device/finding_builder.hpp"
#include "device/text.hpp"
#include "emu/amdgcn/block.hpp"
#include "emu/amdgcn/hazards.hpp"
#include "emu/amdgcn/undefined_values.hpp"

namespace kg::amdgcn {
namespace {

[[gnu::noinline]] void execute_with_checks(Wave& wave, const Instruction& instruction, bool undefined) {
  wave.select_first_lane();
  if (instruction.hazard != nullptr) check_hazard(wave, instruction);
  wave.counters.check_uses(wave, instruction);
  if (undefined) return execute_on_undefined_values(wave, instruction);
  instruction.execute(wave);
}

}  // namespace

void Wave::run() {
  while (status == WaveStatus::Running) {
    const Instruction& instruction = *pc;
    pc = instruction.next;
    const LaneMask lanes = exec() | instruction.extra_lanes;
    LaneMask undefined = 0;
    unsigned busy = 0;
    for (const RegisterUse& use : instruction.reads()) {
      undefined |= states[use.reg].undefined;
      busy |= states[use.reg].busy;
    }
    undefined &= lanes;
    if (undefined == 0) [[likely]] {
      for (const RegisterUse& use : instruction.writes()) {
        states[use.reg].undefined &= is_vector(use.reg) ? ~lanes : 0;
        busy |= states[use.reg].busy;
      }
      if (busy == 0) [[likely]] {
        instruction.execute(*this);
        continue;
      }
    }
    execute_with_checks(*this, instruction, undefined != 0);
  }
}

void Wave::set_lanes(Register reg, const U32* values, LaneMask lanes) {
  U32* const to = row(reg);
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
