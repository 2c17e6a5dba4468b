#include "emu/amdgcn/undefined_values.hpp"

#include <utility>

#include "device/finding_builder.hpp"
#include "device/text.hpp"

namespace kg::amdgcn {
namespace {

/// The real contents are all ones, which is NaN or -1. A maximum or a comparison may hide that, so the
/// alternates vary: zero, and numbers of both signs that are large in every type.
U32 alternate_contents(U64 place) {
  constexpr U32 kContents[] = {0, 0x7B007B00, 0xFA80FA80};
  return kContents[place % std::size(kContents)];
}

U32* words_of(Wave& wave, Register reg) { return is_vector(reg) ? wave.row(reg) : &wave.scalars[reg]; }

/// Copies a register's words, from or to a row.
void copy_words(const Wave& wave, Register reg, const U32* from, U32* to) {
  *to = *from;
  if (is_vector(reg)) each_lane(wave.size, [&](std::size_t lane) { to[lane] = from[lane]; });
}

/// Valid in the register's undefined lanes.
U32* alternates_of(Wave& wave, Register reg) {
  if (wave.alternates == nullptr)
    wave.alternates = std::make_unique_for_overwrite<U32[]>(kRegisterCount * kRow);
  U32* const row = &wave.alternates[reg * kRow];
  if (RegisterState& state = wave.states[reg]; state.origin_kind == Origin::Kind::Untouched) {
    static const auto contents = [] {
      std::array<U32, kRow + kRegisterCount> made{};
      for (std::size_t place = 0; place < made.size(); ++place) made[place] = alternate_contents(place);
      return made;
    }();
    copy_words(wave, reg, &contents[is_vector(reg) ? reg : 0], row);
    state.origin_kind = Origin::Kind::Register;
  }
  return row;
}

/// A register that no instruction has yet read is blamed on the one at `reader`.
Origin origin_of(const Wave& wave, Register reg, Site reader) {
  const RegisterState& state = wave.states[reg];
  if (state.origin_site == Site::None) return {Origin::Kind::Register, reader};
  return {state.origin_kind, state.origin_site};
}

void set_origin(RegisterState& state, Origin origin) {
  state.origin_kind = origin.kind;
  state.origin_site = origin.site;
}

void mark_undefined(Wave& wave, Register reg, unsigned lane, U32 alternate, Origin origin) {
  alternates_of(wave, reg)[lane] = alternate;
  wave.states[reg].undefined |= is_vector(reg) ? LaneMask{1} << lane : ~LaneMask{0};
  set_origin(wave.states[reg], origin);
}

/// `use` is as in "its value is stored".
void report_undefined(Wave& wave, Origin origin, Site site, const char* use) {
  if (origin.is_memory()) {
    const UnwrittenRead& read = wave.owner().unwritten_reads.at(origin.site);
    const U64 own_id = std::exchange(wave.id, read.thread_id);
    if (read.region->holds(read.at, 1)) {
      const std::string place = device::FindingBuilder(wave, site).lines();
      device::report_unwritten({wave, read.at, read.bytes, origin.site}, *read.region,
                               device::text(", and the value is %s at %s", use, place.c_str()));
    } else {
      device::report_out_of_bounds({wave, read.at, read.bytes, origin.site}, device::AccessKind::Read,
                                   read.region);
    }
    wave.id = own_id;
    return;
  }
  device::FindingBuilder report(wave, origin.site);
  if (!report.should_report(device::FindingKind::Uninitialised)) return;
  report.add("read of a register never written",
             device::text("%s at %s reads a register that %s never wrote, and the value is %s by %s at %s",
                          wave.quoted(origin.site).c_str(), report.lines().c_str(),
                          report.block_and_thread().c_str(), use, wave.quoted(site).c_str(),
                          report.lines_at(site).c_str()));
}

void check_addresses(Wave& wave, const Instruction& instruction, LaneMask lanes) {
  for (const RegisterUse& use : instruction.reads()) {
    const LaneMask undefined = wave.states[use.reg].undefined & lanes;
    if (use.role != RegisterRole::Address || undefined == 0) continue;
    if (is_vector(use.reg)) wave.owner().select_lane(wave, std::countr_zero(undefined));
    report_undefined(wave, origin_of(wave, use.reg, instruction.site), instruction.site,
                     "used as an address");
  }
}

/// Memory comes first, since its findings say more.
Origin origin_of_inputs(const Wave& wave, const Instruction& instruction, LaneMask lanes) {
  Origin chosen;
  for (const RegisterUse& use : instruction.reads()) {
    if ((wave.states[use.reg].undefined & lanes) == 0) continue;
    const Origin origin = origin_of(wave, use.reg, instruction.site);
    if (origin.kind > chosen.kind) chosen = origin;
  }
  if (chosen.kind == Origin::Kind::Loaded && !instruction.is(kMoves)) chosen.kind = Origin::Kind::Computed;
  return chosen;
}

/// Executes the instruction on the alternates, and then undoes that. It returns where the wave would go on,
/// and leaves a row in `results` for each register that the instruction writes.
const Instruction* rehearse(Wave& wave, const Instruction& instruction, std::vector<U32>& results) {
  std::vector<U32>& saved = wave.owner().saved_rows;
  const std::vector<RegisterUse>& uses = instruction.uses;
  saved.resize(std::max(saved.size(), uses.size() * kRow));
  results.resize(std::max(results.size(), uses.size() * kRow));
  const auto changes = [&](std::size_t i) {
    return i >= instruction.read_count || wave.states[uses[i].reg].undefined != 0;
  };
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (changes(i)) copy_words(wave, uses[i].reg, words_of(wave, uses[i].reg), &saved[i * kRow]);
  }
  for (const RegisterUse& use : uses) {
    const LaneMask undefined = wave.states[use.reg].undefined;
    if (undefined == 0) continue;
    if (is_vector(use.reg)) wave.set_lanes(use.reg, alternates_of(wave, use.reg), undefined);
    if (!is_vector(use.reg)) wave.scalars[use.reg] = *alternates_of(wave, use.reg);
  }

  wave.rehearsing = true;
  instruction.execute(wave);
  wave.rehearsing = false;

  U32* result = results.data();
  for (const RegisterUse& use : instruction.writes()) {
    copy_words(wave, use.reg, words_of(wave, use.reg), result);
    result += kRow;
  }
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (changes(i)) copy_words(wave, uses[i].reg, &saved[i * kRow], words_of(wave, uses[i].reg));
  }
  return std::exchange(wave.pc, instruction.next);
}

LaneMask differing_lanes(const U32* a, const U32* b, unsigned count) {
  alignas(64) U32 differs[kRow];
  each_lane(count, [&](std::size_t lane) { differs[lane] = a[lane] != b[lane] ? 1 : 0; });
  return pack_mask(count, differs);
}

/// The bits of a register's lane that depend on something that was never written.
U32 undefined_bits(Wave& wave, Register reg, unsigned lane) {
  return (wave.states[reg].undefined >> lane & 1) != 0 ? alternates_of(wave, reg)[lane] ^ wave.row(reg)[lane]
                                                       : 0;
}

}  // namespace

void execute_on_undefined_values(Wave& wave, const Instruction& instruction) {
  const LaneMask lanes = wave.exec() | instruction.extra_lanes;
  if (instruction.is(kMemory | kHasEffect)) {
    check_addresses(wave, instruction, lanes);
    for (const RegisterUse& use : instruction.writes())
      wave.states[use.reg].undefined &= is_vector(use.reg) ? ~lanes : 0;
    return instruction.execute(wave);
  }

  const Origin origin = origin_of_inputs(wave, instruction, lanes);
  std::vector<U32>& results = wave.owner().rehearsed_rows;
  const Instruction* const alternate_pc = rehearse(wave, instruction, results);
  instruction.execute(wave);

  bool steers = wave.pc != alternate_pc;
  const U32* alternate = results.data();
  for (const RegisterUse& use : instruction.writes()) {
    const U32* const real = words_of(wave, use.reg);
    const LaneMask differing = is_vector(use.reg)    ? differing_lanes(real, alternate, wave.size)
                               : *real != *alternate ? ~LaneMask{0}
                                                     : 0;
    RegisterState& state = wave.states[use.reg];
    if (use.reg == kExec || use.reg == kExec + 1) {
      steers |= differing != 0;
    } else {
      state.undefined = differing;
    }
    if (state.undefined != 0) {
      copy_words(wave, use.reg, alternate, alternates_of(wave, use.reg));
      if ((differing & lanes) != 0) set_origin(state, origin);
    }
    alternate += kRow;
  }
  // Libraries compare the unused items of a partial tile, and ignore the outcome. So only memory counts here.
  if (steers && origin.is_memory()) report_undefined(wave, origin, instruction.site, "branched on");
}

bool Block::follows_unwritten(const device::Access& access, Address at, U64 bytes,
                              const device::Region& region) {
  if (!checked.is_load) return false;
  const unsigned lane = lane_of(access.thread);
  if ((checked.unwritten_lanes >> lane & 1) == 0) checked.unwritten_bytes[lane] = 0;
  checked.unwritten_lanes |= LaneMask{1} << lane;
  checked.unwritten_bytes[lane] |= ((U64{1} << bytes) - 1) << (at - access.at);
  const U64 reported = region.holds(at, 1) ? access.bytes : bytes;
  unwritten_reads.try_emplace(access.site, UnwrittenRead{access.thread.id, at, reported, &region});
  return true;
}

void follow_unwritten_bytes(Wave& wave, Site site, Register first, unsigned bytes, unsigned shift) {
  CheckedAccess& checked = wave.owner().checked;
  for_lanes(std::exchange(checked.unwritten_lanes, 0), [&](unsigned lane) {
    for (unsigned word = 0; word < (bytes + 3) / 4; ++word) {
      U32 unwritten = 0;
      for (unsigned byte = 0; byte < 4; ++byte)
        unwritten |= (checked.unwritten_bytes[lane] >> (4 * word + byte) & 1) * (0xFFU << 8 * byte);
      unwritten <<= shift;
      if (unwritten == 0) continue;
      const Register reg = first + word;
      const unsigned place = is_vector(reg) ? lane : 0;
      const U32 real = words_of(wave, reg)[place];
      // Only the offset in the page is the same from one process to the next.
      const U64 word_in_page = checked.at[lane] % device::ShadowPage::kBytes / 4 + word;
      U32 changed = (real ^ alternate_contents(word_in_page + wave.block->launch->watch.seed)) & unwritten;
      if (changed == 0) changed = unwritten;
      mark_undefined(wave, reg, place, real ^ changed, {Origin::Kind::Loaded, site});
    }
  });
}

void load_lds_states(Wave& wave, LaneMask lanes, const Address* at, Register first, unsigned bytes) {
  Block& block = wave.owner();
  for_lanes(lanes, [&](unsigned lane) {
    const Address offset = at[lane] - block.lds().begin;
    for (unsigned word = 0; word < bytes / 4 && offset % 4 == 0 && offset / 4 + word < block.lds_words.size();
         ++word) {
      const LdsWordState& state = block.lds_words[offset / 4 + word];
      if (state.origin.kind != Origin::Kind::Untouched)
        mark_undefined(wave, first + word, lane, state.alternate, state.origin);
    }
  });
}

void store_lds_states(Wave& wave, Site site, LaneMask lanes, const Address* at, Register first,
                      unsigned bytes) {
  Block& block = wave.owner();
  for (unsigned word = 0; word < (bytes + 3) / 4; ++word) {
    const LaneMask undefined = bytes >= 4 ? wave.states[first + word].undefined & lanes : 0;
    if (undefined != 0) block.lds_words.resize(block.lds().size / 4 + 1);
    for_lanes(block.lds_words.empty() ? 0 : lanes, [&](unsigned lane) {
      const Address offset = at[lane] - block.lds().begin;
      if (offset / 4 + word >= block.lds_words.size()) return;
      LdsWordState& stored = block.lds_words[offset / 4 + word];
      stored.origin = {};
      if ((undefined >> lane & 1) == 0 || offset % 4 != 0) return;
      stored.origin = origin_of(wave, first + word, site);
      stored.alternate = alternates_of(wave, first + word)[lane];
    });
  }
}

// The padding of a struct is stored with the rest. So data from memory is a finding if it starts undefined or
// has more undefined in a row than padding could be, and data from registers only if all of it is undefined.
void check_stored_data(Wave& wave, Site site, LaneMask lanes, Register first, unsigned bytes,
                       unsigned shift) {
  const unsigned words = (bytes + 3) / 4;
  const U32 stored_bits = (bytes < 4 ? (1U << 8 * bytes) - 1 : ~0U) << shift;
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = std::countr_zero(lanes);
    unsigned undefined = 0;
    Origin origin;
    for (unsigned word = 0; word < words; ++word) {
      const U32 bits = undefined_bits(wave, first + word, lane) & stored_bits;
      const Origin own = origin_of(wave, first + word, site);
      // Padding after a small field leaves the low byte defined. So may a conversion, which is no copy.
      if ((own.kind == Origin::Kind::Computed ? bits : bits >> shift & 0xFF) == 0) continue;
      undefined |= 1U << word;
      if (own.kind > origin.kind) origin = own;
    }
    const bool matters = origin.is_memory() ? (undefined & 1) != 0 || (undefined & undefined >> 1) != 0
                                            : undefined == (1U << words) - 1;
    if (!matters) continue;
    wave.owner().select_lane(wave, lane);
    return report_undefined(wave, origin, site, "stored");
  }
}

}  // namespace kg::amdgcn
