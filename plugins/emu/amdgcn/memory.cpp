#include "emu/amdgcn/memory.hpp"

#include "device/finding_builder.hpp"
#include "device/text.hpp"
#include "emu/amdgcn/costs.hpp"
#include "emu/amdgcn/undefined_values.hpp"
#include "emu/common/bits.hpp"

namespace kg::amdgcn {
namespace {

using device::AccessKind;

unsigned shift_of(const DataTransfer& what) { return what.halves == Halves::High ? 16 : 0; }

template <class T>
T read_memory(Address at) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(at), sizeof value);
  return value;
}

template <unsigned Words>
void load_words(U32* rows, LaneMask lanes, const Address* at) {
  for_lanes(lanes, [&](unsigned lane) {
    const auto words = read_memory<std::array<U32, Words>>(at[lane]);
    for (unsigned i = 0; i < Words; ++i) rows[i * kRow + lane] = words[i];
  });
}

template <unsigned Words>
void store_words(const U32* rows, LaneMask lanes, const Address* at) {
  for_lanes(lanes, [&](unsigned lane) {
    std::array<U32, Words> words;
    for (unsigned i = 0; i < Words; ++i) words[i] = rows[i * kRow + lane];
    std::memcpy(reinterpret_cast<void*>(at[lane]), &words, sizeof words);
  });
}

U32 load_narrow(const DataTransfer& what, Address at) {
  const U32 bits = what.bytes == 1 ? read_memory<U8>(at) : read_memory<U16>(at);
  return what.sign_extends ? bit_field(static_cast<I32>(bits), 0, 8 * what.bytes) : bits;
}

void load_data(Wave& wave, const DataTransfer& what, LaneMask lanes, const Address* at) {
  constexpr void (*kLoads[])(U32*, LaneMask, const Address*) = {load_words<1>, load_words<2>, load_words<3>,
                                                                load_words<4>};
  U32* const row = wave.row(what.result);
  if (what.bytes >= 4) return kLoads[what.bytes / 4 - 1](row, lanes, at);
  const U32 shift = shift_of(what), written = what.halves == Halves::Both ? ~U32{0} : 0xFFFFU << shift;
  // With the error correction that CDNA's cards have on, a load to one half of a register clears the other.
  const U32 kept = wave.arch().is_cdna() ? 0 : ~written;
  for_lanes(lanes, [&](unsigned lane) {
    row[lane] = (load_narrow(what, at[lane]) << shift & written) | (row[lane] & kept);
  });
}

/// Whatever lies past the end of LDS is read from its very end, where the check has put unwritten bytes.
void load_with_overruns(Wave& wave, const DataTransfer& what, LaneMask lanes, const Address* at) {
  const device::Region& lds = wave.owner().lds();
  Address readable[kRow];
  for_lanes(lanes, [&](unsigned lane) { readable[lane] = std::min(at[lane], lds.begin + lds.size); });
  load_data(wave, what, lanes, readable);
}

void store_data(const Wave& wave, const DataTransfer& what, LaneMask lanes, const Address* at) {
  constexpr void (*kStores[])(const U32*, LaneMask, const Address*) = {store_words<1>, store_words<2>,
                                                                       store_words<3>, store_words<4>};
  const U32* const row = wave.row(what.data);
  if (what.bytes >= 4) return kStores[what.bytes / 4 - 1](row, lanes, at);
  const unsigned shift = shift_of(what);
  for_lanes(lanes, [&](unsigned lane) {
    const U16 bits = row[lane] >> shift;
    if (what.bytes == 2) std::memcpy(reinterpret_cast<void*>(at[lane]), &bits, 2);
    if (what.bytes == 1) *reinterpret_cast<U8*>(at[lane]) = bits;
  });
}

[[noreturn]] void report_scratch_overrun(Wave& wave, const Instruction& instruction, const DataTransfer& what,
                                         unsigned lane, Address offset) {
  wave.owner().select_lane(wave, lane);
  device::FindingBuilder report(wave, instruction.site);
  report.cannot_be_waived(device::FindingKind::Bounds);
  const bool reads = what.direction == Direction::Load;
  report.fatal(
      reads ? "read out of bounds" : "write out of bounds",
      device::text("byte %d of a thread's %u bytes of local arrays and stack is %s by %s at %s",
                   static_cast<I32>(offset), wave.owner().dispatch().scratch_bytes,
                   reads ? "read" : "written", report.block_and_thread().c_str(), report.lines().c_str()));
}

/// No other thread can reach a lane's scratch, so only its bounds are checked.
void transfer_scratch(Wave& wave, const Instruction& instruction, const DataTransfer& what, LaneMask lanes,
                      const Address* offsets) {
  const U64 size = wave.owner().dispatch().scratch_bytes;
  Address at[kRow];
  for_lanes(lanes, [&](unsigned lane) {
    const auto offset = static_cast<U32>(offsets[lane]);
    if (U64{offset} + what.bytes > size) report_scratch_overrun(wave, instruction, what, lane, offset);
    at[lane] = reinterpret_cast<Address>(wave.scratch.data()) + lane * size + offset;
  });
  if (what.direction == Direction::Atomic)
    wave.unsupported(instruction.site, "an atomic on a local variable");
  if (what.direction == Direction::Load) return load_data(wave, what, lanes, at);
  store_data(wave, what, lanes, at);
  wave.spin.forget_state();
}

void check_no_copy_in_flight(Wave& wave, const Instruction& instruction, LaneMask lanes, const Address* at,
                             unsigned bytes) {
  Block& block = wave.owner();
  for_lanes(lanes, [&](unsigned lane) {
    const Address offset = at[lane] - block.lds().begin;
    for (Address word = offset / 4; word <= (offset + bytes - 1) / 4 && word < block.lds_words.size();
         ++word) {
      const Site copy = block.lds_words[word].copy_in_flight;
      if (copy == Site::None) continue;
      block.select_lane(wave, lane);
      device::FindingBuilder report(wave, instruction.site);
      if (!report.should_report(device::FindingKind::Wait, copy, &block.lds(), at[lane])) return;
      report.add("use before its s_waitcnt",
                 device::text("%s is used by %s at %s, and no wait has covered %s at %s, which loads it",
                              report.element(block.lds(), at[lane], bytes).c_str(),
                              report.block_and_thread().c_str(), report.lines().c_str(),
                              wave.quoted(copy).c_str(), report.lines_at(copy).c_str()));
    }
  });
}

bool is_coherent(const Instruction& instruction, const DataTransfer& what, Space space) {
  return instruction.polls || (space == Space::Global && what.coherence != Coherence::None);
}

void load(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space, LaneMask lanes,
          const Address* at) {
  Block& block = wave.owner();
  const bool has_states = space == Space::Lds && !block.lds_words.empty();
  if (has_states) check_no_copy_in_flight(wave, instruction, lanes, at, what.bytes);
  block.checked.is_load = true;
  if (is_coherent(instruction, what, space)) [[unlikely]] {
    check_coherent_access(wave, instruction, what, space, lanes, at);
  } else {
    recent_reads(wave, space).note(at[std::countr_zero(lanes)], instruction.site);
    block.check_lanes(wave, {lanes, at, what.bytes, AccessKind::Read, instruction.site,
                             space == Space::Lds ? &block.lds() : nullptr});
  }
  block.checked.is_load = false;
  if (space == Space::Lds && block.checked.unwritten_lanes != 0) [[unlikely]] {
    load_with_overruns(wave, what, lanes, at);
  } else {
    load_data(wave, what, lanes, at);
  }
  if (has_states) load_lds_states(wave, lanes, at, what.result, what.bytes);
  if (block.checked.unwritten_lanes != 0) [[unlikely]] {
    block.checked.at = at;
    follow_unwritten_bytes(wave, instruction.site, what.result, what.bytes, shift_of(what));
  }
}

/// On these archs an atomic store looks like any other. One that releases has waited for the stores before
/// it.
void note_if_may_signal(Wave& wave) {
  const Generation generation = wave.arch().generation;
  if (generation != Generation::Cdna2 && generation != Generation::Rdna3) return;
  if (wave.counters.oldest_write() == UINT32_MAX)
    wave.owner().note_possible_signal(wave, std::min(wave.counters.completed().global, wave.block->clock));
}

void store(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space, LaneMask lanes,
           const Address* at) {
  Block& block = wave.owner();
  const bool has_states = space == Space::Lds && !block.lds_words.empty();
  if (has_states) check_no_copy_in_flight(wave, instruction, lanes, at, what.bytes);
  if (is_coherent(instruction, what, space)) [[unlikely]] {
    check_coherent_access(wave, instruction, what, space, lanes, at);
  } else {
    if (space == Space::Global) note_if_may_signal(wave);
    CheckedAccess& checked = block.checked;
    checked.at = at;
    checked.data = what.data;
    checked.shift = shift_of(what);
    checked.is_store = true;
    block.check_lanes(wave, {lanes, at, what.bytes, AccessKind::Write, instruction.site,
                             space == Space::Lds ? &block.lds() : nullptr});
    checked.is_store = false;
  }
  const LaneMask undefined = undefined_lanes(wave, what.data, what.bytes) & lanes;
  if (space == Space::Lds && (undefined != 0 || has_states))
    store_lds_states(wave, instruction.site, lanes, at, what.data, what.bytes);
  if (space == Space::Global && undefined != 0)
    check_stored_data(wave, instruction.site, undefined, what.data, what.bytes, shift_of(what));
  store_data(wave, what, lanes, at);
  if (space == Space::Lds) return wave.spin.forget_state();
  block.has_stored = true;
  SpinWatch::note_progress(wave);
}

/// A lane of a copy to LDS writes one word, or four if it loads more than one.
void lds_addresses_of_copy(Wave& wave, const InFlight& copy, Address* at) {
  const unsigned stride = copy.bytes > 4 ? 16 : 4;
  for (unsigned lane = 0; lane < wave.size; ++lane)
    at[lane] = wave.owner().lds().begin + copy.lds_offset + U64{lane} * stride;
}

void check_copy(Wave& wave, const InFlight& copy, const Address* from, unsigned bytes, LaneMask zeroed,
                const Address* to) {
  Block& block = wave.owner();
  CheckedAccess& checked = block.checked;
  checked.at = from;
  checked.zeroed = zeroed;
  checked.copied_to = to;
  checked.copied_bytes = bytes;
  checked.is_copy = true;
  block.check_lanes(wave,
                    {copy.lanes, to, copy.bytes, AccessKind::Write, copy.instruction->site, &block.lds()});
  checked.is_copy = false;
}

void mark_copy(Wave& wave, const InFlight& copy, const Address* at, Site in_flight) {
  Block& block = wave.owner();
  block.lds_words.resize(block.lds().size / 4 + 1);
  for_lanes(copy.lanes, [&](unsigned lane) {
    const Address first = (at[lane] - block.lds().begin) / 4;
    for (Address word = first; word < first + copy.bytes / 4 && word < block.lds_words.size(); ++word)
      block.lds_words[word] = {.copy_in_flight = in_flight};
  });
}

}  // namespace

void transfer(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space,
              LaneMask lanes, const Address* at) {
  if (lanes == 0) return;
  if (wave.block->launch->counter != nullptr)
    count_access(wave, {instruction.site, lanes, at, what.bytes}, space, what.direction);
  if (space == Space::Scratch) return transfer_scratch(wave, instruction, what, lanes, at);
  if (what.direction == Direction::Load) return load(wave, instruction, what, space, lanes, at);
  if (what.direction == Direction::Store) return store(wave, instruction, what, space, lanes, at);
  apply_atomic(wave, instruction, what, space, lanes, at);
}

void issue_transfer(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space) {
  using enum PendingEffect;
  if (space == Space::Lds) return wave.counters.issue(wave, Queue::Lds, {&instruction, LdsAccess});
  const PendingEffect effect = space == Space::Scratch             ? None
                               : what.direction == Direction::Load ? GlobalRead
                                                                   : GlobalWrite;
  wave.counters.issue(wave,
                      what.result != 0 || wave.arch().is_cdna() ? Queue::VectorLoad : Queue::VectorStore,
                      {&instruction, effect});
}

void copy_to_lds(Wave& wave, const Instruction& instruction, const DataTransfer& what, LaneMask zeroed,
                 const Address* at, U32 lds_offset) {
  Block& block = wave.owner();
  const InFlight copy{&instruction, PendingEffect::CopyToLds, std::max<U8>(what.bytes, 4), lds_offset, 0,
                      wave.exec()};
  Address to[kRow];
  lds_addresses_of_copy(wave, copy, to);
  if (block.launch->counter != nullptr) {
    count_access(wave, {instruction.site, copy.lanes & ~zeroed, at, what.bytes}, Space::Global,
                 Direction::Load);
    count_access(wave, {instruction.site, copy.lanes, to, copy.bytes}, Space::Lds, Direction::Store);
  }
  block.check_lanes(wave,
                    {copy.lanes & ~zeroed, at, what.bytes, AccessKind::Read, instruction.site, nullptr});
  check_copy(wave, copy, at, what.bytes, zeroed, to);
  for_lanes(copy.lanes, [&](unsigned lane) {
    auto* const bytes = reinterpret_cast<void*>(to[lane]);
    if ((zeroed >> lane & 1) != 0) return static_cast<void>(std::memset(bytes, 0, copy.bytes));
    const U32 word = what.bytes < 4 ? load_narrow(what, at[lane]) : 0;
    std::memcpy(bytes,
                what.bytes < 4 ? static_cast<const void*>(&word) : reinterpret_cast<const void*>(at[lane]),
                copy.bytes);
  });
  mark_copy(wave, copy, to, instruction.site);
  wave.counters.issue(wave, Queue::VectorLoad, copy);
}

// Another wave may read the data only after a barrier that follows this, so the write is recorded again.
void complete_copy_to_lds(Wave& wave, const InFlight& copy) {
  Block& block = wave.owner();
  Address to[kRow];
  lds_addresses_of_copy(wave, copy, to);
  check_copy(wave, copy, to, copy.bytes, 0, to);
  block.end_access(wave);
  mark_copy(wave, copy, to, Site::None);
}

}  // namespace kg::amdgcn
