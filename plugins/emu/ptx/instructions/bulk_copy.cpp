#include "emu/ptx/instructions/bulk_copy.hpp"

#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/mbarriers.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {

BulkCopy::BulkCopy(Warp& warp, const Instruction& instruction, unsigned lane)
    : type(instruction.detail_as<BulkForm>().type),
      warp_(warp),
      instruction_(instruction),
      form_(instruction.detail_as<BulkForm>()),
      lane_(lane) {
  const auto new_ticket = [&] { return warp.cluster->add_ticket(warp.index, 1U << lane); };
  if (!form_.is_multicast) targets_.emplace_back(0, new_ticket());
  for_lanes(form_.is_multicast ? warp.values(instruction.source(kBulkBlocks))[lane] & 0xFFFF : 0,
            [&](unsigned rank) { targets_.emplace_back((rank + 1) << kRankShift, new_ticket()); });
  read_ticket_ = new_ticket();
}

void BulkCopy::add(U64 to, unsigned bytes) {
  if (count_ == kLanes || bytes != bytes_) flush();
  bytes_ = bytes;
  total_bytes_ += bytes;
  to_[count_++] = form_.is_multicast ? to % (1U << kRankShift) : to;
}

void BulkCopy::copy(U64 to, U64 from, unsigned bytes) {
  add(to, bytes);
  from_[count_ - 1] = from;
  copied_ |= 1U << (count_ - 1);
}

void BulkCopy::fill(U64 to, U64 bits, unsigned bytes) {
  add(to, bytes);
  const U64 words[] = {bits, bits};
  std::memcpy(data_.of_lane[count_ - 1], words, sizeof words);
}

void BulkCopy::write_to(const U64* targets, U32 ticket) {
  const Lanes pieces = kAllLanes >> (kLanes - count_);
  Access access{instruction_.site, bytes_, 0, ticket, lane_};
  Places places;
  locate(warp_, access, device::AccessKind::Write, form_.to, targets, pieces, places);
  if (!form_.operation) return write(warp_, access, places, data_);

  access.flags = device::kAtomic | device::kReads | device::kWrites;
  check_stored(warp_, access.site, data_.undefined, pieces, bytes_);
  for_lanes(pieces, [&](unsigned piece) {
    check_atomic(warp_, access, places, piece);
    Reduction{*form_.operation, type, form_.to == Space::Global, !flushes}.apply_to(
        places.of(piece), data_.of_lane[piece], bytes_);
  });
}

void BulkCopy::flush() {
  if (count_ == 0) return;
  const Access access{instruction_.site, bytes_, 0, read_ticket_, lane_, true};
  Places places;
  locate(warp_, access, device::AccessKind::Read, form_.from, from_, copied_, places);
  read(warp_, access, places, data_);
  for_lanes(rounds_to_tf32 ? copied_ : 0, [&](unsigned piece) {
    for (U32& bits : std::span(reinterpret_cast<U32*>(data_.of_lane[piece]), bytes_ / 4))
      bits = (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFFE000 : (bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFFU;
  });
  for (const auto& [rank_bits, ticket] : targets_) {
    U64 targets[kLanes];
    for (unsigned piece = 0; piece < kLanes; ++piece) targets[piece] = to_[piece] | rank_bits;
    write_to(targets, ticket);
  }
  count_ = 0;
  copied_ = 0;
}

void BulkCopy::finish() {
  flush();
  if (form_.to == Space::Global) {
    warp_.bulk_reads.add(read_ticket_, 1U << lane_);
    return warp_.bulk_writes.add(targets_.front().second, 1U << lane_);
  }
  const U32 address = warp_.values(instruction_.source(kBulkMbarrier))[lane_];
  for (const auto& [rank_bits, ticket] : targets_) {
    const U32 own = form_.is_multicast ? address % (1U << kRankShift) | rank_bits : address;
    Mbarrier& barrier = mbarrier_at(warp_, instruction_.site, lane_, own);
    barrier.deliveries.push_back({read_ticket_, 0, 0});
    barrier.deliveries.push_back({ticket, static_cast<I64>(total_bytes_), 0});
  }
  warp_.cluster->round.has_moved = true;
}

void emit_bulk_copy(Decoding& d, Execute execute, bool is_of_tensor) {
  d.require_hopper();
  d.take_hints();
  BulkForm form{d.take_space(), d.take_space(), d.take("multicast::cluster")};
  if (d.take("reduce")) {
    form.operation = Reduction::take_operation(d);
    if (!is_of_tensor) form.type = d.take_type();
    Decoding::require(form.operation && form.type.bytes() != 0);
  }
  const bool has_mbarrier = form.to == Space::Shared;
  Decoding::require(has_mbarrier ? d.take("mbarrier::complete_tx::bytes")
                                 : d.take("bulk_group") && !form.is_multicast);

  Operands sources, extent;
  for (const Space space : {form.to, form.from}) {
    Decoding::require(space == Space::Global || space == Space::Shared);
    const std::size_t index = sources.size();
    const MemoryOperand place = d.memory(index, space);
    Decoding::require(place.space == space);
    sources.push_back(space == Space::Shared
                          ? d.shared_place(index, space)
                          : d.computed(adder(true), kB64, {place.base, d.constant(place.offset, kB64)}));
    if (!is_of_tensor || space != Space::Global) continue;
    for (const Term& list : std::span(d.term(index).items).subspan(1)) {
      for (const Term& coordinate : Decoding::items(list, 0)) extent.push_back(d.source(coordinate, kS32));
    }
  }
  std::size_t next = 2;
  if (!is_of_tensor) extent.push_back(d.source(next++, kU32));
  sources.push_back(has_mbarrier ? d.shared_place(next++, Space::Shared) : d.constant(0));
  sources.push_back(form.is_multicast ? d.source(next, kB16) : d.constant(0));
  sources.insert(sources.end(), extent.begin(), extent.end());
  Decoding::require(!extent.empty() && (!is_of_tensor || form.to != form.from));
  d.emit_effect(execute, {}, sources).detail = d.keep(form);
}

}  // namespace kg::ptx
