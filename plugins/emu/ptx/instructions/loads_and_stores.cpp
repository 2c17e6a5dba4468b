// ld and st, the fences, and the hints that do nothing here.
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/lane_function.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

using device::AccessKind;

U64 digest_of(const Places& places, unsigned bytes) {
  U64 digest = 0;
  for_lanes(places.lanes(), [&](unsigned lane) {
    U64 words[kWidestAccess / 8] = {};
    std::memcpy(words, places.of(lane), bytes);
    for (const U64 word : words) digest = (digest + places.at[lane]) * 0x9E3779B97F4A7C15 + word;
  });
  return digest;
}

// For both, Modifiers::value holds the device::AccessFlags.

template <class T>
void load(Warp& warp, const Instruction& instruction) {
  const Access access{instruction.site, static_cast<unsigned>(sizeof(T) * instruction.result_count),
                      instruction.modifiers.value};
  Places places;
  UndefinedBits undefined;
  locate(warp, access, AccessKind::Read, instruction, places);
  check_read(warp, access, places, undefined);
  for (unsigned i = 0; i < instruction.result_count; ++i) {
    Stored<T>* const row = warp.values<Stored<T>>(instruction.result(i));
    if (warp.lanes == kAllLanes) {
      for (unsigned lane = 0; lane < kLanes; ++lane) row[lane] = to_stored(places.of<T>(lane)[i]);
    } else {
      for_lanes(warp.lanes, [&](unsigned lane) { row[lane] = to_stored(places.of<T>(lane)[i]); });
    }
    if (undefined.lanes != 0) mark_loaded(warp, instruction.result(i), undefined, i * sizeof(T), sizeof(T));
  }
  if (access.flags != 0)
    warp.note_poll(instruction.site, digest_of(places, access.bytes), places.global != 0);
}

template <class T>
void store(Warp& warp, const Instruction& instruction) {
  const unsigned count = instruction.source_count - 1;
  const Access access{instruction.site, static_cast<unsigned>(sizeof(T) * count),
                      instruction.modifiers.value};
  Places places;
  LaneData data;
  locate(warp, access, AccessKind::Write, instruction, places);
  for (unsigned i = 0; i < count; ++i) {
    const Stored<T>* const row = warp.values<Stored<T>>(instruction.source(1 + i));
    for (unsigned lane = 0; lane < kLanes; ++lane) reinterpret_cast<T*>(data.of_lane[lane])[i] = row[lane];
    if (warp.frame->undefined_count != 0)
      add_stored(warp, instruction.site, instruction.source(1 + i), data.undefined, i * sizeof(T), sizeof(T));
  }
  if ((access.flags & device::kReleases) != 0) warp.cluster->prepare_release(warp.index, warp.lanes);
  write(warp, access, places, data);
}

template <class T>
void load_argument(Warp& warp, const Instruction& instruction) {
  const T* const values = reinterpret_cast<const T*>(warp.launch().parameters.begin + instruction.offset);
  for (unsigned i = 0; i < instruction.result_count; ++i)
    warp.broadcast(instruction.result(i), to_stored(values[i]));
}

/// As `for_integer`, for the element of a load.
template <class Choose>
Execute for_element(Type type, const Choose& choose) {
  if (type.bytes() == 1) return type.is_signed() ? choose(I8{}) : choose(U8{});
  if (type.bytes() == 2) return type.is_signed() ? choose(I16{}) : choose(U16{});
  Decoding::require(type.bytes() >= 4);
  return for_word(type, choose);
}

/// Where in the arguments it reads, if that is known already.
std::optional<U64> argument_offset(Decoding& d, unsigned bytes) {
  if (d.term(1).items.empty()) return std::nullopt;
  const Term& base = d.term(1).items.front();
  const Symbol symbol = d.decoder.find(base.name);
  const bool is_inside = symbol.kind == Symbol::Kind::KernelParameter &&
                         base.value < symbol.declaration->bytes() &&
                         symbol.value + base.value + bytes <= d.kernel().parameter_bytes;
  return is_inside ? std::optional(symbol.value + base.value) : std::nullopt;
}

void decode_transfer(Decoding& d) {
  if (d.take("async")) return decode_async_store(d);
  const bool stores = d.opcode() == "st";
  device::AccessFlags flags =
      take_memory_order(d) | (d.take("volatile") || d.take("cv") ? device::kVolatile : 0);
  if (flags != 0) flags |= stores ? device::kWrites : device::kReads;
  d.take("nc");
  d.take_hints();
  const Space space = d.take_space();
  const unsigned count = d.take_vector();
  const Type type = d.take_type();
  Decoding::require(count * type.bytes() <= kWidestAccess);
  if (stores) {
    d.emit_access(storer(type), {}, d.memory(0, space), d.sources(1, type, count)).modifiers.value = flags;
  } else if (const std::optional<U64> offset = argument_offset(d, count * type.bytes())) {
    d.emit(for_element(type, []<class T>(T) { return load_argument<T>; }), d.results(0, type, count), {})
        .offset = static_cast<I64>(*offset);
  } else {
    const Execute execute = for_element(type, []<class T>(T) { return load<T>; });
    d.emit_access(execute, d.results(0, type, count), d.memory(1, space), {}).modifiers.value = flags;
  }
}

void fence(Warp& warp, const Instruction& instruction) {
  if ((instruction.modifiers.value & device::kReleases) != 0)
    warp.cluster->prepare_release(warp.index, warp.lanes);
  for_lanes(warp.lanes,
            [&](unsigned lane) { warp.cluster->fence(warp.threads[lane], instruction.modifiers.value); });
}

void fence_proxy(Warp& warp, const Instruction&) { warp.cluster->fence_proxy(warp.index); }

void decode_fence(Decoding& d) {
  if (d.take("proxy")) {
    if (d.take("async") && !d.take("global")) d.emit_effect(fence_proxy, {}, {});
    return decode_nothing(d);
  }
  if (d.take("mbarrier_init")) return decode_nothing(d);
  d.take("gl");
  d.take("sc");
  d.take_if([](std::string_view one) { return one.starts_with("sync_restrict"); });
  device::AccessFlags flags = take_memory_order(d) & ~device::kAtomic;
  if ((flags & (device::kReleases | device::kAcquires)) == 0) flags |= device::kReleases | device::kAcquires;
  d.emit_effect(fence, {}, {}).modifiers.value = flags;
}

void decode_policy(Decoding& d) {
  decode_nothing(d);
  d.emit(mover(true), {d.result(0, kB64)}, {d.constant(0, kB64)});
}

}  // namespace

void decode_nothing(Decoding& d) {
  while (!d.take_if([](std::string_view) { return true; }).empty()) {
  }
}

Execute storer(Type element) {
  return for_element(element, []<class T>(T) { return store<std::make_unsigned_t<T>>; });
}

// The virtual device takes a cluster for one block.
device::AccessFlags take_memory_order(Decoding& d) {
  using device::kAcquires, device::kAtomic, device::kReleases;
  constexpr device::AccessFlags kSemantics[] = {0, kAtomic, kAtomic | kAcquires, kAtomic | kReleases,
                                                kAtomic | kAcquires | kReleases};
  d.take("mmio");
  return kSemantics[d.take_one_of({"weak", "relaxed", "acquire", "release", "acq_rel"}, 0)] |
         (d.take_one_of({"gpu", "sys", "cta", "cluster"}, 0) >= 2 ? device::kBlockScope : 0);
}

Family loads_and_stores() {
  return {{"ld", decode_transfer},        {"ldu", decode_transfer},          {"st", decode_transfer},
          {"fence", decode_fence},        {"membar", decode_fence},          {"prefetch", decode_nothing},
          {"prefetchu", decode_nothing},  {"applypriority", decode_nothing}, {"createpolicy", decode_policy},
          {"setmaxnreg", decode_nothing}, {"pmevent", decode_nothing},       {"nanosleep", decode_nothing}};
}

}  // namespace kg::ptx
