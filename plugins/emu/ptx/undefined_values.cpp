#include "emu/ptx/undefined_values.hpp"

#include <utility>

#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"

namespace kg::ptx {
namespace {

using device::FindingKind;
using device::text;

unsigned row_count(Operand operand) { return operand.is_wide() ? 2 : 1; }

Lanes undefined_lanes(Frame& frame, Operand operand) {
  return operand.is_constant() ? 0 : frame.state(operand).undefined;
}

Origin origin_of(Frame& frame, Operand operand, Site reader) {
  const Origin origin = frame.state(operand).origin;
  return origin.site == Site::None ? Origin{origin.kind, reader} : origin;
}

void copy_lanes(Operand operand, Row* to, const Row* from, Lanes lanes) {
  if (!operand.is_wide()) return Warp::write_some(to->lanes, from->lanes, lanes);
  Warp::write_some(reinterpret_cast<U64*>(to), reinterpret_cast<const U64*>(from), lanes);
}

Lanes differing_lanes(Operand operand, const Row* a, const Row* b) {
  if (!operand.is_wide()) return lanes_where([&](U32 lane) { return a->lanes[lane] != b->lanes[lane]; });
  return lanes_where([&](U32 lane) {
    return reinterpret_cast<const U64*>(a)[lane] != reinterpret_cast<const U64*>(b)[lane];
  });
}

U64 lane_value(Operand operand, const Row* rows, unsigned lane) {
  const Row* const own = &rows[operand.row()];
  return operand.is_wide() ? reinterpret_cast<const U64*>(own)[lane] : own->lanes[lane];
}

/// `use` is as in "the value is stored".
void report_undefined(Warp& warp, Lanes lanes, Origin origin, Site site, const char* use) {
  device::ThreadState& thread = warp.threads[std::countr_zero(lanes)];
  device::FindingBuilder report(thread, origin.site);
  if (origin.is_memory()) {
    const auto& [reader, at, bytes, region] = warp.cluster->unwritten_reads.at(origin.site);
    const device::Access access{*reader, at, bytes, origin.site};
    if (!region->holds(at, 1)) return device::report_out_of_bounds(access, device::AccessKind::Read, region);
    if (warp.launch().reported_or_waived.contains(
            {Site::None, origin.site, FindingKind::Uninitialised, region->name_at(at), {}}))
      return;
    return device::report_unwritten(access, *region,
                                    text(", and the value is %s at %s", use, report.lines_at(site).c_str()));
  }
  const bool is_register = origin.kind == Origin::Kind::Register;
  if (!report.should_report(is_register ? FindingKind::Uninitialised : FindingKind::Mask)) return;
  report.add(
      is_register ? "read of a register never written" : "a shuffle reads a lane that is not there",
      text("%s at %s reads a %s, and the value is %s by %s at %s",
           warp.module().opcode_at(origin.site).c_str(), report.lines().c_str(),
           is_register ? "register that was never written" : "lane that has exited or is not in its mask",
           use, report.block_and_thread().c_str(), report.lines_at(site).c_str()));
}

void report_in_flight(Warp& warp, const Instruction& instruction, const RegisterState& state) {
  device::FindingBuilder report = warp.report(instruction);
  if (!report.should_report(FindingKind::Wait, state.product_site)) return;
  report.add(
      state.is_factor ? "a wgmma's source is overwritten" : "a wgmma's result is used too early",
      text(
          "%s by %s at %s %s a register that the wgmma at %s is still %s; no wgmma.wait_group has covered it",
          warp.module().opcode_at(instruction.site).c_str(), report.block_and_thread().c_str(),
          report.lines().c_str(), state.is_factor ? "writes" : "reads",
          report.lines_at(state.product_site).c_str(), state.is_factor ? "reading" : "writing"));
}

/// Compilers copy accumulators between registers that become one in the machine code. So a copy is no use,
/// and is in flight too.
void check_products(Warp& warp, const Instruction& instruction) {
  Frame& frame = *warp.frame;
  RegisterState copied;
  for (const Operand source : instruction.sources()) {
    if (source.is_constant()) continue;
    const RegisterState& state = frame.state(source);
    if (state.product <= warp.progress.products_done || state.is_factor) continue;
    if (!instruction.is(kMoves)) return report_in_flight(warp, instruction, state);
    copied = state;
  }
  for (const Operand result : instruction.results()) {
    RegisterState& state = frame.state(result);
    if (state.product > warp.progress.products_done && state.is_factor && !instruction.is(kMoves))
      report_in_flight(warp, instruction, state);
    state.product = copied.product;
    state.product_site = copied.product_site;
    state.is_factor = false;
  }
}

/// Executes the instruction on the alternates, and then undoes that. It leaves the results in `results`.
void rehearse(Warp& warp, const Instruction& instruction, std::vector<Row>& results) {
  Frame& frame = *warp.frame;
  const std::span<const Operand> operands(instruction.operands,
                                          instruction.result_count + instruction.source_count);
  std::vector<Row>& saved = warp.cluster->saved_rows;
  saved.resize(std::max(saved.size(), 2 * operands.size()));
  results.resize(std::max(results.size(), 2 * operands.size()));
  const auto changes = [&](std::size_t i) {
    return i < instruction.result_count || undefined_lanes(frame, operands[i]) != 0;
  };
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (changes(i)) std::copy_n(&frame.rows[operands[i].row()], row_count(operands[i]), &saved[2 * i]);
  }
  for (const Operand source : instruction.sources()) {
    if (const Lanes undefined = undefined_lanes(frame, source))
      copy_lanes(source, &frame.rows[source.row()], &frame.alternates[source.row()], undefined);
  }
  warp.pass = Pass::Alternate;
  instruction.execute(warp, instruction);
  for (std::size_t i = 0; i < instruction.result_count; ++i)
    std::copy_n(&frame.rows[operands[i].row()], row_count(operands[i]), &results[2 * i]);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (changes(i)) std::copy_n(&saved[2 * i], row_count(operands[i]), &frame.rows[operands[i].row()]);
  }
}

/// Where the ways from a guarded instruction meet again. Null if any of them does more than compute.
const Instruction* end_of_computation(const Instruction& first) {
  const Instruction* end = &first + 1;
  for (const Instruction* next = &first; next < end; ++next) {
    if (next->is(kBranches) ? &next->detail_as<Instruction>() <= next : next->is(kHasEffect)) return nullptr;
    if (next->is(kBranches)) end = std::max(end, &next->detail_as<Instruction>());
  }
  return end;
}

void mark_results(Frame& frame, const Instruction& instruction, Lanes lanes, Origin origin) {
  for (const Operand result : instruction.results()) {
    Row flipped[2];
    for (U32 word = 0; word < row_count(result) * kLanes; ++word)
      flipped[word / kLanes].lanes[word % kLanes] =
          ~frame.rows[result.row() + word / kLanes].lanes[word % kLanes];
    copy_lanes(result, &frame.alternates[result.row()], flipped, lanes);
    frame.set_undefined(result, frame.state(result).undefined | lanes);
    frame.state(result).origin = origin;
  }
}

void execute_on_undefined(Warp& warp, const Instruction& instruction) {
  Frame& frame = *warp.frame;
  const bool has_effect = instruction.is(kHasEffect);
  Origin chosen;
  for (const Operand source :
       instruction.sources().first(has_effect ? instruction.control_sources : instruction.source_count)) {
    const Lanes undefined = undefined_lanes(frame, source) & warp.lanes;
    if (undefined == 0) continue;
    const Origin origin = origin_of(frame, source, instruction.site);
    if (has_effect) report_undefined(warp, undefined, origin, instruction.site, "used as an address");
    if (origin.kind > chosen.kind) chosen = origin;
  }
  if (!has_effect && chosen.kind != Origin::Kind::None) return execute_twice(warp, instruction, chosen);
  for (const Operand result : instruction.results())
    frame.set_undefined(result, frame.state(result).undefined & ~warp.lanes);
  instruction.execute(warp, instruction);
}

}  // namespace

void mark_unwritten_registers(Frame& frame, Lanes lanes) {
  Row poison[2], alternate[2];
  std::memset(poison, 0xFF, sizeof poison);
  for (U32 word = 0; word < 2 * kLanes && !frame.routine->maybe_unwritten.empty(); ++word)
    alternate[word / kLanes].lanes[word % kLanes] = alternate_contents(word);
  for (const Operand unwritten : frame.routine->maybe_unwritten) {
    copy_lanes(unwritten, &frame.rows[unwritten.row()], poison, lanes);
    copy_lanes(unwritten, &frame.alternates[unwritten.row()], alternate, lanes);
    frame.set_undefined(unwritten, frame.state(unwritten).undefined | lanes);
    frame.state(unwritten).origin = {Origin::Kind::Register};
  }
}

// Libraries compare the unused items of a partial tile, and ignore the outcome. So only memory counts here.
void check_guard(Warp& warp, const Instruction& instruction) {
  Frame& frame = *warp.frame;
  std::erase_if(warp.uncertain, [&](Warp::UncertainCode& code) {
    return code.first == &instruction && (code.lanes &= ~warp.active) == 0;
  });
  const Lanes undefined = undefined_lanes(frame, instruction.guard) & warp.active;
  if (undefined == 0 || !frame.state(instruction.guard).origin.is_memory()) return;
  const Origin origin{Origin::Kind::Computed, frame.state(instruction.guard).origin.site};
  const Instruction* const end = end_of_computation(instruction);
  if (end == nullptr) return report_undefined(warp, undefined, origin, instruction.site, "branched on");
  // Such a branch is a choice between values, and matters only if those do.
  warp.uncertain.push_back({&instruction, end, undefined, origin});
  for (const Instruction& skippable : std::span(&instruction, end))
    mark_results(frame, skippable, undefined, origin);
}

void execute_twice(Warp& warp, const Instruction& instruction, Origin origin) {
  Frame& frame = *warp.frame;
  std::vector<Row>& alternates = warp.cluster->rehearsed_rows;
  rehearse(warp, instruction, alternates);
  warp.pass = Pass::Real;
  instruction.execute(warp, instruction);
  warp.pass = Pass::Only;
  if (origin.kind == Origin::Kind::Loaded && !instruction.is(kMoves)) origin.kind = Origin::Kind::Computed;
  for (unsigned i = 0; i < instruction.result_count; ++i) {
    const Operand result = instruction.result(i);
    const Lanes differing =
        differing_lanes(result, &frame.rows[result.row()], &alternates[2 * i]) & warp.lanes;
    frame.set_undefined(result, (frame.state(result).undefined & ~warp.lanes) | differing);
    if (differing == 0) continue;
    copy_lanes(result, &frame.alternates[result.row()], &alternates[2 * i], differing);
    frame.state(result).origin = origin;
  }
}

void execute_with_checks(Warp& warp, const Instruction& instruction) {
  Frame& frame = *warp.frame;
  if (warp.progress.products_issued != warp.progress.products_done && !instruction.is(kChainsProducts))
    check_products(warp, instruction);
  if (frame.undefined_count == 0) return instruction.execute(warp, instruction);
  execute_on_undefined(warp, instruction);
  for (const Warp::UncertainCode& code : warp.uncertain) {
    if (&instruction >= code.first && &instruction < code.end && (code.lanes & warp.lanes) != 0)
      mark_results(frame, instruction, code.lanes & warp.lanes, code.origin);
  }
}

void mark_loaded(Warp& warp, Operand result, const UndefinedBits& bits, unsigned first, unsigned bytes) {
  Frame& frame = *warp.frame;
  for_lanes(bits.lanes, [&](unsigned lane) {
    U64 differing = 0;
    std::memcpy(&differing, &bits.of_lane[lane][first], bytes);
    if (differing == 0) return;
    const U64 alternate = lane_value(result, frame.rows.get(), lane) ^ differing;
    Row* const row = &frame.alternates[result.row()];
    if (result.is_wide()) reinterpret_cast<U64*>(row)[lane] = alternate;
    if (!result.is_wide()) row->lanes[lane] = alternate;
    frame.set_undefined(result, frame.state(result).undefined | 1U << lane);
    frame.state(result).origin = bits.origin;
  });
}

void add_stored(Warp& warp, Site site, Operand source, UndefinedBits& bits, unsigned first, unsigned bytes) {
  Frame& frame = *warp.frame;
  for_lanes(undefined_lanes(frame, source) & warp.lanes, [&](unsigned lane) {
    const U64 differing =
        lane_value(source, frame.rows.get(), lane) ^ lane_value(source, frame.alternates.get(), lane);
    std::memcpy(bits.add(lane, origin_of(frame, source, site)) + first, &differing, bytes);
  });
}

// The padding of a struct is stored with the rest. So a copy of memory is a finding if it starts undefined or
// has more undefined in a row than padding could be, and registers only if all of them are undefined.
void check_stored(Warp& warp, Site site, const UndefinedBits& bits, Lanes lanes, unsigned bytes) {
  constexpr U32 kWidestScalar = 0xFF;
  for (lanes &= bits.lanes; lanes != 0; lanes &= lanes - 1) {
    U32 undefined = 0;
    for (unsigned i = 0; i < bytes; ++i)
      undefined |= (bits.of_lane[std::countr_zero(lanes)][i] != 0 ? 1U : 0U) << i;
    bool matters = undefined != 0;
    if (bits.origin.kind == Origin::Kind::Loaded) {
      matters = (undefined & 1) != 0;
      for (unsigned i = 0; i < bytes; ++i) matters |= (undefined >> i & kWidestScalar) == kWidestScalar;
    }
    for (unsigned i = 0; i < bytes && bits.origin.kind == Origin::Kind::Register; i += 4)
      matters &= (undefined >> i & 1) != 0;
    if (matters) return report_undefined(warp, lanes, bits.origin, site, "stored");
  }
}

}  // namespace kg::ptx
