#include "emu/ptx/instructions/atomics.hpp"

#include "emu/ptx/cluster.hpp"
#include "emu/ptx/costs.hpp"
#include "emu/ptx/instructions/float_formats.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

using Operation = Reduction::Operation;

template <class Format>
U32 reduced_halves(Operation operation, U32 old, U32 value) {
  const auto one = [&](int shift) {
    const float a = Format::read(0, old >> shift), b = Format::read(0, value >> shift);
    const bool is_first =
        a == b ? std::signbit(a) == (operation == Operation::Min) : (a < b) == (operation == Operation::Min);
    return Format::rounded(operation == Operation::Add ? a + b : b != b || (a == a && is_first) ? a : b);
  };
  return pack_halves(one(0), one(16));
}

U64 reduced_floats(const Reduction& reduction, U64 old, U64 value) {
  if (reduction.type == kF64) {
    const auto a = from_stored<double>(old), b = from_stored<double>(value);
    if (reduction.is_global && (a != a || b != b)) return b != b ? value : old;
    return to_stored(with_payload(a + b, b, a));
  }
  if (reduction.type == kF32) {
    const LaneModifiers modifiers({.flushes = reduction.is_global && !reduction.keeps_subnormals});
    return bits_of(finished(
        modifiers, flushed(modifiers.flushes, as_float(old)) + flushed(modifiers.flushes, as_float(value))));
  }
  return reduction.type.kind == Type::Kind::Float ? reduced_halves<Half>(reduction.operation, old, value)
                                                  : reduced_halves<Bfloat>(reduction.operation, old, value);
}

/// It is safe to have read a stale value before an atomic that compares.
void validate_earlier_loads(Warp& warp, const Places& places) {
  for (const Warp::RecentLoad& load : warp.recent_loads) {
    if ((load.lanes & places.lanes() &
         lanes_where([&](U32 lane) { return load.at[lane] == places.at[lane]; })) == 0)
      continue;
    warp.cluster->require_other_blocks();
    warp.launch().validated_reads.insert(load.site);
  }
}

bool compares(Operation operation) {
  return operation == Operation::CompareAndSwap || operation == Operation::Min || operation == Operation::Max;
}

/// Modifiers::value holds the device::AccessFlags.
void execute_atomic(Warp& warp, const Instruction& instruction) {
  Reduction reduction = instruction.detail_as<Reduction>();
  const bool swaps = reduction.operation == Operation::CompareAndSwap;
  const unsigned count = swaps ? 1 : instruction.source_count - 1, size = reduction.type.bytes();
  const Access access{instruction.site, count * size, instruction.modifiers.value};
  Places places;
  locate(warp, access, device::AccessKind::Write, instruction, places);
  if (warp.launch().counter != nullptr) count_access(warp, access, places);
  UndefinedBits undefined;
  for (unsigned i = 0; i < count && warp.frame->undefined_count != 0; ++i)
    add_stored(warp, instruction.site, instruction.source(1 + i), undefined, i * size, size);
  check_stored(warp, instruction.site, undefined, warp.lanes, access.bytes);
  if (compares(reduction.operation)) validate_earlier_loads(warp, places);
  if ((access.flags & device::kReleases) != 0) warp.cluster->prepare_release(warp.index, warp.lanes);

  U64 digest = 0;
  bool has_changed = false;
  for_lanes(warp.lanes, [&](unsigned lane) {
    if ((places.local >> lane & 1) == 0) check_atomic(warp, access, places, lane);
    const auto value = [&](Operand operand) {
      return size == 8 ? warp.values<U64>(operand)[lane] : warp.values(operand)[lane];
    };
    reduction.is_global = (places.global >> lane & 1) != 0;
    U64 olds[8] = {};
    for (unsigned i = 0; i < count; ++i) {
      U8* const element = places.of(lane) + i * size;
      std::memcpy(&olds[i], element, size);
      const U64 updated = reduction.apply(olds[i], value(instruction.source(1 + i)),
                                          swaps ? value(instruction.source(2)) : 0);
      has_changed |= std::memcmp(element, &updated, size) != 0;
      std::memcpy(element, &updated, size);
      digest = (digest + places.at[lane]) * 0x9E3779B97F4A7C15 + olds[i];
    }
    for (unsigned i = 0; i < instruction.result_count; ++i) {
      if (size == 8) warp.values<U64>(instruction.result(i))[lane] = olds[i];
      if (size != 8) warp.values(instruction.result(i))[lane] = olds[i];
    }
  });
  if (has_changed)
    (places.global != 0 ? warp.cluster->round.has_worked : warp.cluster->round.has_moved) = true;
  if (!has_changed && instruction.result_count != 0)
    warp.note_poll(instruction.site, digest, places.global != 0);
}

void decode_atomic(Decoding& d) {
  if (d.take("async")) return decode_async_store(d);
  const std::optional<Operation> operation = Reduction::take_operation(d);
  if (!operation) Decoding::refuse();
  const Reduction reduction{*operation, d.take_type()};
  const device::AccessFlags flags = take_memory_order(d) | device::kAtomic | device::kWrites |
                                    (operation == Operation::Exchange ? 0 : device::kReads);
  d.take_hints();
  const unsigned count = d.take_vector(), first = d.opcode() == "atom" ? 1 : 0;
  Decoding::require(reduction.type.bytes() >= 2 && count * reduction.type.bytes() <= 16);
  Operands values = d.sources(first + 1, reduction.type, count);
  if (operation == Operation::CompareAndSwap) {
    Decoding::require(count == 1);
    values.push_back(d.source(first + 2, reduction.type));
  }
  d.kernel().has_comparing_atomics |= compares(*operation);
  Instruction& atomic =
      d.emit_access(execute_atomic, first != 0 ? d.results(0, reduction.type, count) : Operands{},
                    d.memory(first, d.take_space()), values);
  atomic.modifiers.value = flags;
  atomic.detail = d.keep(reduction);
}

}  // namespace

std::optional<Operation> Reduction::take_operation(Decoding& d) {
  d.take("noftz");
  const int index = d.take_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"}, -1);
  return index >= 0 ? std::optional(static_cast<Operation>(index)) : std::nullopt;
}

U64 Reduction::apply(U64 old, U64 value, U64 swapped) const {
  if (!type.is_integer() && operation <= Operation::Max) return reduced_floats(*this, old, value);
  value = bit_field(value, 0, type.total_bits());
  const U64 sign = type.is_signed() ? U64{1} << (type.bits - 1) : 0;
  switch (operation) {
    case Operation::Add:
      return old + value;
    case Operation::Min:
      return std::min(old ^ sign, value ^ sign) ^ sign;
    case Operation::Max:
      return std::max(old ^ sign, value ^ sign) ^ sign;
    case Operation::Inc:
      return old >= value ? 0 : old + 1;
    case Operation::Dec:
      return old == 0 || old > value ? value : old - 1;
    case Operation::And:
      return old & value;
    case Operation::Or:
      return old | value;
    case Operation::Xor:
      return old ^ value;
    case Operation::Exchange:
      return value;
    case Operation::CompareAndSwap:
      return old == value ? swapped : old;
  }
  return old;
}

void Reduction::apply_to(U8* memory, const U8* values, unsigned bytes) const {
  for (unsigned at = 0, size = type.bytes(); at + size <= bytes; at += size) {
    U64 old = 0, value = 0;
    std::memcpy(&old, memory + at, size);
    std::memcpy(&value, values + at, size);
    const U64 updated = apply(old, value);
    std::memcpy(memory + at, &updated, size);
  }
}

Family atomics() { return {{"atom", decode_atomic}, {"red", decode_atomic}}; }

}  // namespace kg::ptx
