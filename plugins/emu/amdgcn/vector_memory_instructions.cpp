// The flat, global, scratch and buffer instructions: their names, their operands and their addresses.
#include "emu/amdgcn/block.hpp"
#include "emu/amdgcn/cross_lane.hpp"
#include "emu/amdgcn/memory.hpp"

namespace kg::amdgcn {
namespace {

enum class Segment : U8 { Flat, Global, Scratch, Buffer };

constexpr TransferShape kVectorLoads[] = {
    {"ubyte u8", 1},
    {"sbyte i8", 1, true},
    {"ushort u16", 2},
    {"sshort i16", 2, true},
    {"dword b32", 4},
    {"dwordx2 b64", 8},
    {"dwordx3 b96", 12},
    {"dwordx4 b128 tr_b128", 16},
    {"ubyte_d16 d16_u8", 1, false, Halves::Low},
    {"ubyte_d16_hi d16_hi_u8", 1, false, Halves::High},
    {"sbyte_d16 d16_i8", 1, true, Halves::Low},
    {"sbyte_d16_hi d16_hi_i8", 1, true, Halves::High},
    {"short_d16 d16_b16", 2, false, Halves::Low},
    {"short_d16_hi d16_hi_b16", 2, false, Halves::High},
};

constexpr TransferShape kVectorStores[] = {
    {"byte b8", 1},
    {"short b16", 2},
    {"dword b32", 4},
    {"dwordx2 b64", 8},
    {"dwordx3 b96", 12},
    {"dwordx4 b128", 16},
    {"byte_d16_hi d16_hi_b8", 1, false, Halves::High},
    {"short_d16_hi d16_hi_b16", 2, false, Halves::High},
};

struct CachePolicy {
  Coherence coherence = Coherence::None;
  bool returns = false;  ///< For an atomic.
};

/// Each arch spells scopes its own way, and uses some of the same bits to say that data is streamed.
CachePolicy take_cache_policy(Decoding& decoding, Direction direction) {
  using enum Coherence;
  const bool is_atomic = direction == Direction::Atomic, is_load = direction == Direction::Load;
  if (decoding.arch.generation == Generation::Rdna4) {
    const std::string_view scope = decoding.text("scope").value_or("SCOPE_CU");
    const bool returns = decoding.text("th").value_or("").ends_with("RETURN");
    return {scope == "SCOPE_SE" ? Block : scope == "SCOPE_CU" ? None : Device, returns};
  }
  const bool glc = decoding.flag("glc"), slc = decoding.flag("slc"), dlc = decoding.flag("dlc");
  const bool sc0 = decoding.flag("sc0"), sc1 = decoding.flag("sc1"), streams = decoding.flag("nt") || slc;
  if (is_atomic) return {Device, glc || sc0};
  if (sc1 || (!streams && (is_load ? glc : dlc))) return {Device};
  return {sc0 && !streams ? Block : None};
}

/// The four scalar registers that describe a buffer.
struct BufferResource {
  BufferResource(const Wave& wave, Register first, U32 scalar_offset) {
    const U32* const words = wave.scalars + first;
    const bool is_cdna = wave.arch().is_cdna();
    base = (wave.pair(first) & 0xFFFFFFFFFFFF) + scalar_offset;
    stride = words[1] >> 16 & 0x3FFF;
    records = words[2];
    raw_bytes = records - std::min(records, scalar_offset);
    is_swizzled = (words[1] >> (is_cdna ? 31 : 30)) != 0;
    adds_lane = (words[3] >> 23 & 1) != 0;
    range_rule = is_cdna ? kByOperands : words[3] >> 28 & 3;
  }

  /// How many of an access's bytes are in range. The hardware reads zeros for the rest, and drops writes to
  /// them.
  U32 bytes_in_range(bool has_index, U32 index, U32 offset, U32 bytes) const {
    U64 limit = raw_bytes;
    if (range_rule == kByIndexAndOffset) limit = index < records ? stride : 0;
    if (range_rule == kByIndex || (range_rule == kByOperands && has_index && stride != 0))
      limit = index < records ? ~U64{0} : 0;
    if (range_rule == kUnchecked) limit = records != 0 ? ~U64{0} : 0;
    if (U64{offset} + bytes <= limit) return bytes;
    return offset < limit && bytes > 4 ? (limit - offset) / 4 * 4 : 0;
  }

  /// RDNA's descriptor chooses the rule. Its fourth value checks the offset alone.
  static constexpr U32 kByIndexAndOffset = 0, kByIndex = 1, kUnchecked = 2, kByOperands = 4;

  Address base;
  U32 stride, records, range_rule;
  U32 raw_bytes;  ///< From `base` on, if the records are bytes.
  bool is_swizzled, adds_lane;
};

class VectorMemoryInstruction final : public Instruction {
 public:
  VectorMemoryInstruction(Decoding& decoding, Segment segment, const DataTransfer& what, bool to_lds);

  void execute(Wave& wave) const override {
    alignas(64) Address at[kRow];
    if (segment_ == Segment::Buffer) {
      access_buffer(wave, at);
    } else {
      find_addresses(wave, at);
      if (to_lds_) copy_to_lds(wave, *this, what_, 0, at, lds_offset(wave));
      if (!to_lds_ && segment_ == Segment::Flat) access_flat(wave, at);
      if (!to_lds_ && segment_ != Segment::Flat)
        access(wave, segment_ == Segment::Global ? Space::Global : Space::Scratch, wave.exec(), at);
    }
    wave.owner().end_access(wave);
  }

 private:
  void take_data(Decoding& decoding);
  void take_address(Decoding& decoding);
  void take_buffer_operands(Decoding& decoding, bool returns);

  U32 lds_offset(const Wave& wave) const { return (wave.scalars[kM0] & 0x3FFFF) + offset_; }
  void access(Wave& wave, Space space, LaneMask lanes, const Address* at) const {
    transfer(wave, *this, what_, space, lanes, at);
    if (transposes_) transpose_loaded(wave, site, what_.result, what_.bytes, 16, 8);
    issue_transfer(wave, *this, what_, space);
  }
  void find_addresses(const Wave& wave, Address* at) const;
  void access_flat(Wave& wave, Address* at) const;
  void access_buffer(Wave& wave, Address* at) const;

  Segment segment_;
  DataTransfer what_;
  bool to_lds_;
  bool transposes_;  ///< Each eight lanes load a matrix of halves.
  bool has_wide_address_ = false;
  Register vector_address_ = 0, vector_index_ = 0, resource_ = 0;  ///< The first two are 0 if absent.
  ScalarSource scalar_address_;
  I32 offset_ = 0;
};

VectorMemoryInstruction::VectorMemoryInstruction(Decoding& decoding, Segment segment,
                                                 const DataTransfer& what, bool to_lds)
    : segment_(segment),
      what_(what),
      to_lds_(decoding.flag("lds") || to_lds),
      transposes_(decoding.syntax.mnemonic.ends_with("tr_b128")),
      offset_(static_cast<I32>(decoding.number("offset"))) {
  const CachePolicy policy = take_cache_policy(decoding, what.direction);
  what_.coherence = policy.coherence;
  if (transposes_ && decoding.wave_size != 32) decoding.reject("in a wave of 64 lanes");
  decoding.traits = kVectorMemory;
  if (what.direction != Direction::Load) decoding.traits |= kWritesMemory;
  if (what.atomic != nullptr &&
      (what.atomic->use == AtomicUse::Exchanges || what.atomic->use == AtomicUse::ComparesAndExchanges))
    decoding.traits |= kExchanges;
  if (to_lds_) {
    decoding.reads(kM0, 1, RegisterRole::Address);
    decoding.traits |= kAddressesByM0 | kWritesMemory;
  }
  const bool has_result = !to_lds_ && (what.direction == Direction::Load ||
                                       (what.direction == Direction::Atomic && policy.returns));
  if (segment == Segment::Buffer) {
    take_buffer_operands(decoding, has_result);
  } else {
    if (has_result) what_.result = decoding.take().reg;
    take_address(decoding);
  }
  if (has_result && !is_vector(what_.result)) decoding.reject("with these operands");
  if (has_result) decoding.writes(what_.result, (what.bytes + 3) / 4, what.halves);
  if (what.direction == Direction::Store && what.bytes > 8 &&
      (segment != Segment::Buffer || scalar_address_.count == 0))
    decoding.traits |= kWideStore;
}

void VectorMemoryInstruction::take_data(Decoding& decoding) {
  const Operand& data = decoding.take();
  if (!data.is_vector()) decoding.reject("with these operands");
  what_.data = data.reg;
  what_.second_data = data.reg + what_.bytes / 4;
  decoding.reads(data.reg, data.count, RegisterRole::StoredData,
                 what_.halves == Halves::Both && what_.bytes < 4 ? Halves::Low : what_.halves);
}

void VectorMemoryInstruction::take_address(Decoding& decoding) {
  if (const Operand& address = decoding.take(); address.is_vector()) {
    vector_address_ = address.reg;
    has_wide_address_ = address.count == 2;
    decoding.reads(address.reg, address.count, RegisterRole::Address);
  }
  if (what_.direction != Direction::Load) take_data(decoding);
  if (decoding.operands_left() != 0)
    scalar_address_ = decoding.take_scalar(ValueType::Uint64, RegisterRole::Address);
}

void VectorMemoryInstruction::take_buffer_operands(Decoding& decoding, bool returns) {
  if (what_.direction != Direction::Load) take_data(decoding);
  if (returns) what_.result = what_.direction == Direction::Load ? decoding.take().reg : what_.data;
  if (const Operand& address = decoding.take(); address.is_vector()) {
    if (decoding.flag("idxen")) vector_index_ = address.reg;
    if (decoding.flag("offen")) vector_address_ = address.reg + address.count - 1;
    decoding.reads(address.reg, address.count, RegisterRole::Address);
  }
  resource_ = decoding.take_scalar(ValueType::Uint64, RegisterRole::Address).reg;
  scalar_address_ = decoding.take_scalar(ValueType::Uint32, RegisterRole::Address);
}

void VectorMemoryInstruction::find_addresses(const Wave& wave, Address* at) const {
  const Address base = wave.read(scalar_address_) + offset_;
  if (vector_address_ == 0) return static_cast<void>(std::fill_n(at, wave.size, base));
  const U32* const low = wave.row(vector_address_);
  if (has_wide_address_)
    return each_lane(wave.size,
                     [&](std::size_t lane) { at[lane] = base + (low[lane] | U64{low[kRow + lane]} << 32); });
  each_lane(wave.size, [&](std::size_t lane) { at[lane] = base + low[lane]; });
}

void VectorMemoryInstruction::access_flat(Wave& wave, Address* at) const {
  LaneMask in_lds = 0, in_scratch = 0;
  for_lanes(wave.exec(), [&](unsigned lane) {
    const U32 aperture = at[lane] >> 32;
    in_scratch |= LaneMask{aperture == kScratchAperture} << lane;
    if (aperture != kLdsAperture) return;
    in_lds |= LaneMask{1} << lane;
    at[lane] = wave.owner().lds().begin + static_cast<I32>(at[lane]);
  });
  const LaneMask global = wave.exec() & ~in_lds & ~in_scratch;
  transfer(wave, *this, what_, Space::Scratch, in_scratch, at);
  const bool only_lds = in_lds != 0 && in_lds == wave.exec();
  if (in_lds != 0) access(wave, Space::Lds, in_lds, at);
  if (!only_lds) access(wave, global != 0 ? Space::Global : Space::Scratch, global, at);
  // Both counters count a flat access. On CDNA it may leave the one that it does not need out of order.
  if (wave.arch().is_cdna()) return;
  if (in_lds == 0) wave.counters.pass_through(wave, Queue::Lds);
  if (only_lds) wave.counters.pass_through(wave, what_.result != 0 ? Queue::VectorLoad : Queue::VectorStore);
}

void VectorMemoryInstruction::access_buffer(Wave& wave, Address* at) const {
  const BufferResource buffer(wave, resource_, wave.read(scalar_address_));
  const Address base = buffer.base;
  const auto offset_of = [&](unsigned lane) -> U32 {
    return (vector_address_ != 0 ? wave.row(vector_address_)[lane] : 0) + offset_;
  };
  if (buffer.is_swizzled) {
    // This is how gfx90a reaches scratch. The base counts the bytes of all the wave's lanes.
    if (!buffer.adds_lane || to_lds_) wave.unsupported(site, "a swizzled buffer");
    for (unsigned lane = 0; lane < wave.size; ++lane) at[lane] = base / wave.size + offset_of(lane);
    return access(wave, Space::Scratch, wave.exec(), at);
  }

  // For each number of words that are in range, the lanes that have so many.
  LaneMask by_words[5] = {};
  for_lanes(wave.exec(), [&](unsigned lane) {
    const U32 index =
        (vector_index_ != 0 ? wave.row(vector_index_)[lane] : 0) + (buffer.adds_lane ? lane : 0);
    at[lane] = base + U64{index} * buffer.stride + offset_of(lane);
    by_words[(buffer.bytes_in_range(vector_index_ != 0, index, offset_of(lane), what_.bytes) + 3) / 4] |=
        LaneMask{1} << lane;
  });
  const unsigned words = (what_.bytes + 3) / 4;
  const LaneMask cut_short = wave.exec() & ~by_words[words];
  if (to_lds_ && cut_short != by_words[0])
    wave.unsupported(site, "a load to LDS that is partly out of its buffer's range");
  if (to_lds_) return copy_to_lds(wave, *this, what_, cut_short, at, lds_offset(wave));

  for (unsigned word = 0; word < words && what_.result != 0; ++word) {
    const U32 kept = what_.halves == Halves::Both || wave.arch().is_cdna() ? 0
                     : what_.halves == Halves::Low                         ? 0xFFFF0000
                                                                           : 0xFFFF;
    for_lanes(cut_short, [&](unsigned lane) { wave.row(what_.result + word)[lane] &= kept; });
  }
  for (unsigned part = 1; part < words && cut_short != 0 && what_.direction != Direction::Atomic; ++part) {
    DataTransfer shorter = what_;
    shorter.bytes = 4 * part;
    transfer(wave, *this, shorter, Space::Global, by_words[part], at);
  }
  access(wave, Space::Global, by_words[words], at);
}

void add_in_segments(InstructionSet& set, std::string_view verb, std::string_view names,
                     const DataTransfer& what) {
  for (const auto& [prefix, segment] : {std::pair("flat_", Segment::Flat),
                                        {"global_", Segment::Global},
                                        {"scratch_", Segment::Scratch},
                                        {"buffer_", Segment::Buffer}}) {
    const bool to_lds = verb == "load_lds_";
    if ((to_lds && segment != Segment::Global) || (what.atomic != nullptr && segment == Segment::Scratch))
      continue;
    for (const std::string_view name : list_items(names)) {
      set.add(prefix + std::string(verb) + std::string(name),
              [=, segment = segment](Decoding& decoding) -> InstructionPointer {
                return std::make_unique<VectorMemoryInstruction>(decoding, segment, what, to_lds);
              });
    }
  }
}

}  // namespace

void add_vector_memory_instructions(InstructionSet& set) {
  for (const auto& [names, bytes, sign_extends, halves] : kVectorLoads) {
    add_in_segments(set, "load_", names, {Direction::Load, bytes, sign_extends, halves});
    if (halves == Halves::Both)
      add_in_segments(set, "load_lds_", list_items(names).front(), {Direction::Load, bytes, sign_extends});
  }
  for (const auto& [names, bytes, sign_extends, halves] : kVectorStores)
    add_in_segments(set, "store_", names, {Direction::Store, bytes, false, halves});
  for (const AtomicOperation& operation : atomic_operations()) {
    add_in_segments(
        set, "atomic_", operation.memory_names,
        {.direction = Direction::Atomic, .bytes = static_cast<U8>(operation.bytes), .atomic = &operation});
  }
}

}  // namespace kg::amdgcn
