#include "emu/amdgcn/hazards.hpp"

#include <algorithm>

#include "device/finding_builder.hpp"
#include "device/text.hpp"
#include "emu/amdgcn/wave.hpp"

namespace kg::amdgcn {
namespace {

/// How the later instruction depends on the earlier one.
enum class Dependency : U8 {
  ReadsVector,  ///< Other than as a matrix instruction's accumulator.
  ReadsAnyVector,
  ReadsOrWritesVector,
  ReadsScalar,  ///< Other than as a lane mask.
  SelectsLane,
  ReadsVcc,
  ReadsM0,
  NeedsExec,
  OverwritesStoredData
};

struct HazardRule {
  Generation first, last;
  InstructionTraits earlier, later, unless_later;
  Dependency dependency;
  unsigned wait_states;  ///< After a matrix instruction of CDNA, its passes are added.
  const char* text;
};

using enum Generation;
using enum Dependency;

constexpr HazardRule kHazardRules[] = {
    {Cdna2, Cdna4, kVectorAlu, kDpp, 0, ReadsVector, 2,
     "DPP reads a register that a vector instruction wrote"},
    {Cdna2, Cdna4, kVectorAlu, kDpp, 0, NeedsExec, 5, "DPP follows a vector instruction that wrote EXEC"},
    {Cdna2, Cdna4, kVectorAlu, kVectorMemory, 0, ReadsScalar, 5,
     "a memory instruction reads a scalar register that a vector instruction wrote"},
    {Cdna2, Cdna4, kVectorAlu, kSelectsLane, 0, SelectsLane, 4,
     "a lane is selected by a register that a vector instruction wrote"},
    {Cdna2, Cdna4, kVectorAlu, kDivisionFma, 0, ReadsVcc, 4,
     "v_div_fmas reads the VCC that a vector instruction wrote"},
    {Cdna2, Cdna4, kScalarAlu, kAddressesByM0, 0, ReadsM0, 1,
     "an address comes from the M0 that was just written"},
    {Cdna2, Cdna2, kWideStore, kVectorAlu, 0, OverwritesStoredData, 1,
     "the data of a wide store is overwritten"},
    {Cdna3, Cdna4, kWideStore, kVectorAlu, 0, OverwritesStoredData, 2,
     "the data of a wide store is overwritten"},
    {Cdna3, Cdna4, kTranscendental, kVectorAlu, kTranscendental, ReadsVector, 1,
     "the result of a transcendental instruction is read"},
    {Cdna3, Cdna4, kShiftsResult, kVectorAlu, 0, ReadsVector, 1,
     "a result that SDWA or op_sel placed is read"},
    {Cdna3, Cdna4, kVectorAlu, kVectorAlu, 0, ReadsScalar, 2,
     "a vector instruction reads a scalar register that another wrote"},
    {Cdna3, Cdna4, kVectorAlu, kReadsLane, 0, ReadsVector, 1,
     "a lane is read from a register that a vector instruction wrote"},
    {Cdna3, Cdna4, kVectorAlu, kReadsLane | kSelectsLane, 0, NeedsExec, 4,
     "a lane is picked after a vector instruction wrote EXEC"},
    {Cdna4, Cdna4, kVectorAlu, kSwapsLanes, 0, ReadsVector, 2,
     "lanes are swapped in a register that a vector instruction wrote"},
    {Cdna2, Cdna4, kVectorAlu, kMatrix, 0, ReadsAnyVector, 2,
     "a matrix instruction reads a register that a vector instruction wrote"},
    {Cdna2, Cdna4, kMatrix, kVectorAlu, 0, ReadsOrWritesVector, 2,
     "the result of a matrix instruction is used"},
    {Cdna2, Cdna4, kMatrix, kMatrix | kVectorMemory | kLdsMemory | kLdsPermute, 0, ReadsVector, 2,
     "the result of a matrix instruction is used"},
    {Rdna3, Rdna4, kMatrix, kMatrix, 0, ReadsVector, 1,
     "a matrix instruction multiplies the result of the one before"},
};

/// No rule needs more.
constexpr unsigned kMostWaitStates = 18;

bool concerns(Dependency dependency, RegisterUse read) {
  switch (dependency) {
    case ReadsVector:
      return is_vector(read.reg) && read.role != RegisterRole::Accumulator;
    case ReadsAnyVector:
    case ReadsOrWritesVector:
      return is_vector(read.reg);
    case ReadsScalar:
      return read.reg < kExec && read.role != RegisterRole::Mask;
    case SelectsLane:
      return read.role == RegisterRole::LaneSelect;
    case ReadsVcc:
      return read.reg == kVcc;
    case ReadsM0:
      return read.reg == kM0;
    default:
      return false;
  }
}

bool depends(Dependency dependency, const Instruction& earlier, const Instruction& later) {
  const auto is_written_by = [](const Instruction& instruction, Register reg) {
    return std::ranges::count(instruction.writes(), reg, &RegisterUse::reg) > 0;
  };
  if (dependency == NeedsExec) return is_written_by(earlier, kExec);
  if (dependency == OverwritesStoredData) {
    return std::ranges::any_of(earlier.reads(), [&](RegisterUse use) {
      return use.role == RegisterRole::StoredData && is_written_by(later, use.reg);
    });
  }
  return std::ranges::any_of(
      dependency == ReadsOrWritesVector ? std::span(later.uses) : later.reads(),
      [&](RegisterUse use) { return concerns(dependency, use) && is_written_by(earlier, use.reg); });
}

}  // namespace

void mark_hazard(const Arch& arch, std::span<Instruction* const> before, Instruction& instruction) {
  for (const HazardRule& rule : kHazardRules) {
    if (arch.generation < rule.first || arch.generation > rule.last || !instruction.is(rule.later) ||
        instruction.is(rule.unless_later))
      continue;
    const bool adds_passes = rule.earlier == kMatrix && arch.is_cdna();
    unsigned found = 0;
    for (auto at = before.rbegin();
         at != before.rend() && found < (adds_passes ? kMostWaitStates : rule.wait_states); ++at) {
      const Instruction& earlier = **at;
      if (rule.earlier == kWideStore && earlier.is(kDrainsVectorMemory)) break;
      const unsigned needed = rule.wait_states + (adds_passes ? earlier.wait_states : 0);
      if (earlier.is(rule.earlier) && found < needed && depends(rule.dependency, earlier, instruction)) {
        instruction.hazard = std::make_unique<Hazard>(earlier.site, needed, found, rule.text);
        instruction.uses.insert(instruction.uses.begin(), {kAlwaysBusy});
        ++instruction.read_count;
        return;
      }
      found += earlier.wait_states;
    }
  }
}

void check_hazard(Wave& wave, const Instruction& instruction) {
  const Hazard& hazard = *instruction.hazard;
  if (wave.landed_at > hazard.earlier) return;
  device::FindingBuilder report(wave, instruction.site);
  if (!report.should_report(device::FindingKind::Hazard, hazard.earlier)) return;
  report.add("too few wait states",
             device::text("%s, which needs %u wait states between and has %u: %s at %s follows %s at %s; put "
                          "s_nop %u before it",
                          hazard.rule, hazard.needed, hazard.found, wave.quoted(instruction.site).c_str(),
                          report.lines().c_str(), wave.quoted(hazard.earlier).c_str(),
                          report.lines_at(hazard.earlier).c_str(), hazard.needed - hazard.found - 1));
}

}  // namespace kg::amdgcn
