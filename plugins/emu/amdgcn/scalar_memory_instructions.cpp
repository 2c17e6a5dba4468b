// The loads of the scalar unit.
#include "emu/amdgcn/memory.hpp"
#include "emu/amdgcn/undefined_values.hpp"
#include "emu/common/bits.hpp"

namespace kg::amdgcn {
namespace {

constexpr TransferShape kScalarLoads[] = {
    {"dword b32", 4},      {"dwordx2 b64", 8}, {"b96", 12},     {"dwordx4 b128", 16}, {"dwordx8 b256", 32},
    {"dwordx16 b512", 64}, {"u8", 1},          {"i8", 1, true}, {"u16", 2},           {"i16", 2, true},
};

class ScalarLoad final : public Instruction {
 public:
  ScalarLoad(Decoding& decoding, const TransferShape& shape, bool from_buffer)
      : bytes_(shape.bytes),
        sign_extends_(shape.sign_extends),
        from_buffer_(from_buffer),
        result_(decoding.take_destination()),
        base_(decoding.take_scalar(ValueType::Uint64, RegisterRole::Address).reg) {
    if (decoding.operands_left() != 0)
      offset_ = decoding.take_scalar(ValueType::Uint64, RegisterRole::Address);
    immediate_ = decoding.number("offset");
    decoding.flag("dlc");
    decoding.flag("th");
    const bool bypasses_cache = decoding.flag("glc"), has_scope = decoding.flag("scope");
    is_coherent_ = bypasses_cache || has_scope;
    decoding.traits = kScalarMemory;
  }

  void execute(Wave& wave) const override {
    Block& block = wave.owner();
    const U64 offset = wave.read(offset_) + immediate_;
    const Address at = (wave.pair(base_) & (from_buffer_ ? 0xFFFFFFFFFFFF : ~U64{0})) + offset;
    const U64 range = from_buffer_ ? wave.scalars[base_ + 2] : 0;
    const U64 bytes = !from_buffer_    ? bytes_
                      : offset < range ? std::min<U64>(bytes_, (range - offset) / 4 * 4)
                                       : 0;
    U32 words[16] = {};
    if (bytes != 0) {
      const U64 existing = check(wave, at, bytes);
      std::memcpy(words, reinterpret_cast<const void*>(at), existing);
      if (existing < bytes) std::memset(reinterpret_cast<U8*>(words) + existing, 0xFF, bytes - existing);
    }
    if (sign_extends_) words[0] = bit_field(static_cast<I32>(words[0]), 0, 8 * bytes_);
    std::copy_n(words, (bytes_ + 3) / 4, wave.scalars + result_);
    if (block.checked.unwritten_lanes != 0) [[unlikely]] {
      block.checked.at = &at;
      follow_unwritten_bytes(wave, site, result_, bytes, 0);
    }
    wave.counters.issue(wave, Queue::Scalar, {this});
    block.end_access(wave);
  }

 private:
  /// Returns how many of the bytes exist.
  U64 check(Wave& wave, Address at, U64 bytes) const {
    Block& block = wave.owner();
    const device::Region* region = block.recent_region(site);
    const U64 alignment = std::min<U64>(bytes_, 4);
    if (!region->tracked() && region->holds(at, bytes) && at % alignment == 0 && !polls) [[likely]] {
      return bytes;
    }
    block.select_lane(wave, 0);
    const device::Access access{wave, at, bytes, site};
    if (!region->holds(at, 1)) region = device::region_near(access);
    // The hardware drops the low bits of the address, so a misaligned load gives other bytes.
    if (at % alignment != 0) device::report_misaligned(access, alignment, region);
    block.checked.is_load = true;
    // The compiler widens a load as far as its alignment keeps it on the same page. What lies past the end is
    // then a finding only if it is used.
    if (region != nullptr && region->holds(at, 1) && !region->holds(at, bytes)) {
      const U64 inside = region->begin + region->size - at;
      if (bytes - inside < U64{1} << std::countr_zero(at)) {
        block.follows_unwritten(access, at + inside, bytes - inside, *region);
        bytes = inside;
      }
    }

    const DataTransfer what{.bytes = static_cast<U8>(bytes)};
    wave.global_reads.note(at, site);
    if (is_coherent_ || polls) check_coherent_access(wave, *this, what, Space::Global, 1, &at);
    if (!is_coherent_ && !polls)
      block.check_lanes(wave, {1, &at, bytes, device::AccessKind::Read, site, nullptr});
    block.checked.is_load = false;
    return bytes;
  }

  U8 bytes_;
  bool sign_extends_, from_buffer_, is_coherent_ = false;
  Register result_, base_;
  ScalarSource offset_;
  I64 immediate_ = 0;
};

}  // namespace

void add_scalar_memory_instructions(InstructionSet& set) {
  for (const TransferShape& shape : kScalarLoads) {
    for (const std::string_view name : list_items(shape.names)) {
      for (const bool from_buffer : {false, true}) {
        set.add((from_buffer ? "s_buffer_load_" : "s_load_") + std::string(name),
                [&shape, from_buffer](Decoding& decoding) -> InstructionPointer {
                  return std::make_unique<ScalarLoad>(decoding, shape, from_buffer);
                });
      }
    }
  }
}

}  // namespace kg::amdgcn
