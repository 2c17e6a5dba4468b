// cp.async, cp.async.bulk and st.async. The bytes move at once, and the checks take them to be in flight
// until they are waited for.
#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/bulk_copy.hpp"
#include "emu/ptx/instructions/mbarriers.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

using device::AccessKind;

/// Reads the first `sizes[lane]` bytes for each of these lanes, one byte at a time.
void read_in_part(Warp& warp, Access access, Places places, Lanes lanes, const U32* sizes, LaneData& data) {
  const unsigned whole = std::exchange(access.bytes, 1);
  LaneData byte;
  for (unsigned i = 0; i < whole; ++i) {
    places.global = lanes & lanes_where([&](U32 lane) { return sizes[lane] > i; });
    read(warp, access, places, byte);
    for_lanes(places.global, [&](unsigned lane) {
      data.of_lane[lane][i] = byte.of_lane[lane][0];
      if ((byte.undefined.lanes >> lane & 1) != 0)
        data.undefined.add(lane, byte.undefined.origin)[i] = byte.undefined.of_lane[lane][0];
      ++places.at[lane];
    });
  }
}

/// Sources: the target, the source, and how many bytes are read. The rest become zeros.
void copy_by_lanes(Warp& warp, const Instruction& instruction) {
  const U32 bytes = instruction.element_bytes, ticket = warp.cluster->add_ticket(warp.index, warp.lanes);
  const Access access{instruction.site, bytes, 0, ticket};
  const U32* const sizes = warp.values(instruction.source(2));
  const Lanes reading = warp.lanes & lanes_where([&](U32 lane) { return sizes[lane] != 0; });
  const Lanes whole = reading & lanes_where([&](U32 lane) { return sizes[lane] >= bytes; });
  Places places;
  LaneData data;
  for_lanes(warp.lanes & ~whole, [&](unsigned lane) { std::memset(data.of_lane[lane], 0, kBulkPieceBytes); });
  locate(warp, access, AccessKind::Read, Space::Global, instruction.source(1), instruction.detail_as<I64>(),
         reading, places);
  places.global = whole;
  read(warp, access, places, data);
  if (reading != whole) read_in_part(warp, access, places, reading & ~whole, sizes, data);
  locate(warp, access, AccessKind::Write, instruction, places);
  write(warp, access, places, data);
  warp.copies.add(ticket, warp.lanes);
}

void decode_copy_by_lanes(Decoding& d) {
  const bool has_policy = d.has("L2::cache_hint");
  d.take_hints();
  const MemoryOperand to = d.memory(0, d.take_space()), from = d.memory(1, d.take_space());
  const U64 bytes = d.integer(2);
  Decoding::require(to.space == Space::Shared && from.space == Space::Global &&
                    (bytes == 4 || bytes == 8 || bytes == 16));
  Operand size = d.constant(bytes);
  if (d.count() > (has_policy ? 4 : 3)) {
    const Operand given = d.source(3, kU32);
    size = d.register_type(d.term(3)) == kPredicate
               ? d.computed(selector(false), kU32, {d.constant(0), size, given})
               : given;
  }
  Instruction& copy = d.emit_access(copy_by_lanes, {}, to, {from.base, size});
  copy.element_bytes = bytes;
  copy.detail = d.keep(from.offset);
}

template <AsyncGroups Warp::*... Groups>
void commit_group(Warp& warp, const Instruction&) {
  ((warp.*Groups).commit(warp.lanes), ...);
}

template <AsyncGroups Warp::*... Groups>
void wait_for_group(Warp& warp, const Instruction& instruction) {
  const auto complete = [&](U32 ticket, Lanes lanes) {
    warp.cluster->complete_own(ticket, warp.index, lanes);
  };
  ((warp.*Groups).wait(instruction.offset, warp.lanes, complete), ...);
}

void copy_in_bulk(Warp& warp, const Instruction& instruction) {
  for_lanes(warp.lanes, [&](unsigned lane) {
    const auto value = [&](unsigned index) {
      const Operand operand = instruction.source(index);
      return operand.is_wide() ? warp.values<U64>(operand)[lane] : warp.values(operand)[lane];
    };
    const U64 to = value(kBulkTarget), from = value(kBulkSource), bytes = value(kBulkExtent);
    if (bytes % kBulkPieceBytes != 0) {
      device::FindingBuilder report(warp.threads[lane], instruction.site);
      report.cannot_be_waived(device::FindingKind::Alignment);
      report.fatal("misaligned access",
                   device::text("%s copies %lu bytes in bulk at %s, which is no multiple of 16",
                                report.block_and_thread().c_str(), bytes, report.lines().c_str()));
    }
    BulkCopy copy(warp, instruction, lane);
    for (U64 done = 0; done < bytes; done += kBulkPieceBytes)
      copy.copy(to + done, from + done, kBulkPieceBytes);
    copy.finish();
  });
}

void decode_bulk(Decoding& d) {
  if (d.take("prefetch")) return decode_nothing(d);
  if (d.take("commit_group")) {
    d.emit_effect(commit_group<&Warp::bulk_reads, &Warp::bulk_writes>, {}, {});
  } else if (d.take("wait_group")) {
    const Execute wait = d.take("read") ? wait_for_group<&Warp::bulk_reads>
                                        : wait_for_group<&Warp::bulk_reads, &Warp::bulk_writes>;
    d.emit_effect(wait, {}, {}).offset = static_cast<I64>(d.integer(0));
  } else if (d.take("tensor")) {
    decode_tensor_copy(d);
  } else {
    emit_bulk_copy(d, copy_in_bulk, false);
  }
}

void decode_copy(Decoding& d) {
  Decoding::require(d.take("async"));
  if (d.take("bulk")) return decode_bulk(d);
  if (d.take("mbarrier")) return decode_arrival_after_copies(d);
  const bool waits_for_all = d.take("wait_all");
  if (waits_for_all || d.take("commit_group")) {
    d.emit_effect(commit_group<&Warp::copies>, {}, {});
    if (waits_for_all) d.emit_effect(wait_for_group<&Warp::copies>, {}, {});
  } else if (d.take("wait_group")) {
    d.emit_effect(wait_for_group<&Warp::copies>, {}, {}).offset = static_cast<I64>(d.integer(0));
  } else {
    decode_copy_by_lanes(d);
  }
}

/// Sources: the target, the mbarrier, and the values. With a Reduction as its `detail`, it is red.async.
void store_to_block(Warp& warp, const Instruction& instruction) {
  const unsigned size = instruction.element_bytes, count = instruction.source_count - 2;
  LaneData data;
  for (unsigned i = 0; i < count; ++i) {
    const U8* const row = warp.values<U8>(instruction.source(2 + i));
    for (unsigned lane = 0; lane < kLanes; ++lane)
      std::memcpy(&data.of_lane[lane][i * size], row + lane * size, size);
    add_stored(warp, instruction.site, instruction.source(2 + i), data.undefined, i * size, size);
  }
  // Each lane may have an mbarrier of its own, and so has its own ticket.
  for_lanes(warp.lanes, [&](unsigned lane) {
    Access access{instruction.site, count * size, 0, warp.cluster->add_ticket(warp.index, 1U << lane)};
    Places places;
    locate(warp, access, AccessKind::Write, instruction.space, instruction.source(0), instruction.offset,
           1U << lane, places);
    if (instruction.detail == nullptr) {
      write(warp, access, places, data);
    } else {
      access.flags = device::kAtomic | device::kReads | device::kWrites;
      check_atomic(warp, access, places, lane);
      instruction.detail_as<Reduction>().apply_to(places.of(lane), data.of_lane[lane], size);
    }
    mbarrier_at(warp, instruction.site, lane, warp.values(instruction.source(1))[lane])
        .deliveries.push_back({access.ticket, access.bytes, 0});
  });
  warp.cluster->round.has_moved = true;
}

}  // namespace

void decode_async_store(Decoding& d) {
  d.require_hopper();
  take_memory_order(d);
  const Space space = d.take_space();
  const unsigned count = d.take_vector();
  const std::optional<Reduction::Operation> operation = Reduction::take_operation(d);
  const Type type = d.take_type();
  Decoding::require(d.take("mbarrier::complete_tx::bytes") && type.bytes() >= 4 &&
                    count * type.bytes() <= kBulkPieceBytes);
  Operands sources = d.sources(1, type, count);
  sources.insert(sources.begin(), d.shared_place(2, space));
  Instruction& store = d.emit_access(store_to_block, {}, d.memory(0, space), sources);
  store.element_bytes = type.bytes();
  if (operation) store.detail = d.keep(Reduction{*operation, type});
}

Family async_copies() { return {{"cp", decode_copy}}; }

}  // namespace kg::ptx
