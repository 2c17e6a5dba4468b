// The loads, stores and atomics on LDS: their names, their operands and their addresses.
#include "emu/amdgcn/block.hpp"
#include "emu/amdgcn/cross_lane.hpp"
#include "emu/amdgcn/memory.hpp"

namespace kg::amdgcn {
namespace {

constexpr TransferShape kLdsLoads[] = {
    {"u8", 1},
    {"i8", 1, true},
    {"u16", 2},
    {"i16", 2, true},
    {"b32", 4},
    {"b64", 8},
    {"b96", 12},
    {"b128", 16},
    {"u8_d16", 1, false, Halves::Low},
    {"u8_d16_hi", 1, false, Halves::High},
    {"i8_d16", 1, true, Halves::Low},
    {"i8_d16_hi", 1, true, Halves::High},
    {"u16_d16", 2, false, Halves::Low},
    {"u16_d16_hi", 2, false, Halves::High},
};

constexpr TransferShape kLdsStores[] = {
    {"b8", 1},
    {"b16", 2},
    {"b32", 4},
    {"b64", 8},
    {"b96", 12},
    {"b128", 16},
    {"b8_d16_hi", 1, false, Halves::High},
    {"b16_d16_hi", 2, false, Halves::High},
};

struct LdsAddressing {
  /// If it is not 0, there are two addresses, and their offsets count this many elements.
  U32 pair_stride = 0;
  /// The address is M0 plus a word for each lane.
  bool by_lane = false;
  /// If it is not 0, each row of 16 lanes transposes what it loaded, in elements of this many bits.
  unsigned transposed_bits = 0;
};

class LdsInstruction final : public Instruction {
 public:
  LdsInstruction(Decoding& decoding, DataTransfer what, LdsAddressing addressing, bool has_result);

  void execute(Wave& wave) const override {
    Block& block = wave.owner();
    const LaneMask lanes = wave.exec();
    // Both addresses are found first, since a load may overwrite their register.
    alignas(64) Address at[2][kRow];
    for (unsigned part = 0; part < part_count_; ++part) find_addresses(wave, offsets_[part], at[part]);
    const bool clears = loads_from_literal_ && asks_for_zeros(wave);
    for (unsigned part = 0; part < part_count_; ++part) {
      if (clears) {
        load_zeros(wave, parts_[part]);
      } else {
        transfer(wave, *this, parts_[part], Space::Lds, lanes, at[part]);
      }
    }
    if (addressing_.transposed_bits != 0)
      transpose_loaded(wave, site, parts_[0].result, parts_[0].bytes, addressing_.transposed_bits, 16);
    issue_transfer(wave, *this, parts_[0], Space::Lds);
    block.end_access(wave);
  }

 private:
  /// A read past the end of LDS gives zeros, and assembly clears registers in that way. It is told from a
  /// wrong index by its address: a literal, far past the shared memory of any GPU.
  bool asks_for_zeros(const Wave& wave) const {
    constexpr I32 kFarPastLds = 1 << 20;
    bool all_far = true;
    for_lanes(wave.exec(),
              [&](unsigned lane) { all_far &= static_cast<I32>(wave.row(address_)[lane]) >= kFarPastLds; });
    return all_far;
  }

  static void load_zeros(Wave& wave, const DataTransfer& what) {
    alignas(64) static constexpr U32 kZeros[kRow] = {};
    for (unsigned word = 0; word < what.bytes / 4U; ++word)
      wave.set_lanes(what.result + word, kZeros, wave.exec());
  }

  /// The sum wraps at 32 bits. It is taken as signed so that a finding can say "before the start".
  void find_addresses(const Wave& wave, U32 offset, Address* at) const {
    const Address begin = wave.owner().lds().begin;
    if (addressing_.by_lane) {
      for (unsigned lane = 0; lane < wave.size; ++lane)
        at[lane] = begin + (wave.scalars[kM0] & 0xFFFF) + offset + U64{4} * lane;
      return;
    }
    const U32* const addresses = wave.row(address_);
    each_lane(wave.size,
              [&](std::size_t lane) { at[lane] = begin + static_cast<I32>(addresses[lane] + offset); });
  }

  DataTransfer parts_[2];
  U32 offsets_[2] = {};
  unsigned part_count_;
  Register address_ = 0;
  bool loads_from_literal_ = false;
  LdsAddressing addressing_;
};

LdsInstruction::LdsInstruction(Decoding& decoding, DataTransfer what, LdsAddressing addressing,
                               bool has_result)
    : part_count_(addressing.pair_stride != 0 ? 2 : 1), addressing_(addressing) {
  const unsigned words = (what.bytes + 3) / 4;
  decoding.traits = kLdsMemory | (what.direction != Direction::Load ? kWritesMemory : 0) |
                    (addressing.by_lane ? kAddressesByM0 : 0);
  if (what.atomic != nullptr &&
      (what.atomic->use == AtomicUse::Exchanges || what.atomic->use == AtomicUse::ComparesAndExchanges))
    decoding.traits |= kExchanges;
  if (has_result) {
    what.result = decoding.take().reg;
    if (!is_vector(what.result)) decoding.reject("with these operands");
    decoding.writes(what.result, words * part_count_, what.halves);
  }
  if (addressing.by_lane) decoding.reads(kM0, 1, RegisterRole::Address);
  if (!addressing.by_lane) address_ = decoding.take_vector(RegisterRole::Address);
  loads_from_literal_ = what.direction == Direction::Load && what.bytes >= 4 && !addressing.by_lane &&
                        decoding.state.holds_literal[address_];
  const auto take_data = [&] {
    const Operand& data = decoding.take();
    if (!data.is_vector()) decoding.reject("with these operands");
    decoding.reads(data.reg, words, RegisterRole::StoredData,
                   what.halves == Halves::Both && what.bytes < 4 ? Halves::Low : what.halves);
    return data.reg;
  };
  if (what.direction != Direction::Load) what.data = take_data();
  if (decoding.operands_left() != 0) what.second_data = take_data();

  parts_[0] = parts_[1] = what;
  parts_[1].data = what.second_data;
  parts_[1].result += has_result ? words : 0;
  offsets_[0] = decoding.number("offset") + decoding.number("offset0") * addressing.pair_stride * what.bytes;
  offsets_[1] = decoding.number("offset1") * addressing.pair_stride * what.bytes;
}

/// ds_append and ds_consume move the word at M0 by the number of active lanes, and give each its old value.
InstructionPointer build_counter_update(Decoding& decoding, std::string_view atomic_name) {
  const Register result = decoding.take_destination();
  const DataTransfer what{
      .direction = Direction::Atomic,
      .data = result,
      .result = result,
      .atomic = &*std::ranges::find(atomic_operations(), atomic_name, &AtomicOperation::lds_names)};
  decoding.reads(kM0, 1, RegisterRole::Address);
  decoding.traits = kLdsMemory | kWritesMemory | kAddressesByM0;
  return make_instruction([what, offset = decoding.number("offset")](Wave& wave, const Instruction& self) {
    const LaneMask lanes = wave.exec();
    alignas(64) Address at[kRow];
    std::fill_n(at, kRow, wave.owner().lds().begin + (wave.scalars[kM0] & 0xFFFF) + offset);
    U32* const values = wave.row(what.result);
    for_lanes(lanes, [&](unsigned lane) { values[lane] = std::popcount(lanes); });
    transfer(wave, self, what, Space::Lds, lanes & (0 - lanes), at);
    for_lanes(lanes, [&](unsigned lane) { values[lane] = values[std::countr_zero(lanes)]; });
    issue_transfer(wave, self, what, Space::Lds);
    wave.owner().end_access(wave);
  });
}

void add_lds(InstructionSet& set, std::string_view stems, std::string_view suffix, const DataTransfer& what,
             LdsAddressing addressing = {}, bool returns = false) {
  for (const std::string_view stem : list_items(stems)) {
    set.add("ds_" + std::string(stem) + "_" + std::string(suffix),
            [=](Decoding& decoding) -> InstructionPointer {
              return std::make_unique<LdsInstruction>(decoding, what, addressing,
                                                      returns || what.direction == Direction::Load);
            });
  }
}

}  // namespace

void add_lds_instructions(InstructionSet& set) {
  using enum Direction;
  for (const auto& [name, bytes, sign_extends, halves] : kLdsLoads)
    add_lds(set, "read load", name, {Load, bytes, sign_extends, halves});
  for (const auto& [name, bytes, sign_extends, halves] : kLdsStores)
    add_lds(set, "write store", name, {Store, bytes, false, halves});
  for (const auto& [name, bytes] : {std::pair<const char*, U8>("b32", 4), {"b64", 8}}) {
    add_lds(set, "read2 load_2addr", name, {Load, bytes}, {.pair_stride = 1});
    add_lds(set, "read2st64 load_2addr_stride64", name, {Load, bytes}, {.pair_stride = 64});
    add_lds(set, "write2 store_2addr", name, {Store, bytes}, {.pair_stride = 1});
    add_lds(set, "write2st64 store_2addr_stride64", name, {Store, bytes}, {.pair_stride = 64});
  }
  add_lds(set, "read load", "addtid_b32", {Load}, {.by_lane = true});
  add_lds(set, "write store", "addtid_b32", {Store}, {.by_lane = true});
  for (const unsigned bits : {4, 8, 16})
    add_lds(set, "read", "b64_tr_b" + std::to_string(bits), {Load, 8}, {.transposed_bits = bits});
  set.add("ds_append", [](Decoding& decoding) { return build_counter_update(decoding, "add_u32"); });
  set.add("ds_consume", [](Decoding& decoding) { return build_counter_update(decoding, "sub_u32"); });

  for (const AtomicOperation& operation : atomic_operations()) {
    const DataTransfer what{
        .direction = Atomic, .bytes = static_cast<U8>(operation.bytes), .atomic = &operation};
    for (const std::string_view name : list_items(operation.lds_names)) {
      const std::string_view verb = name.substr(0, name.rfind('_')), type = name.substr(name.rfind('_') + 1);
      add_lds(set, verb, type, what);
      add_lds(set, verb, "rtn_" + std::string(type), what, {}, true);
    }
  }
}

}  // namespace kg::amdgcn
