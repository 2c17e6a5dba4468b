// Copies of a tensor's tiles through a tensor map, and the instructions that change a map.
#include <cstddef>

#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/bulk_copy.hpp"
#include "emu/ptx/tensor_map.hpp"

namespace kg::ptx {
namespace {

constexpr unsigned kMapPieces = sizeof(TensorMap) / kBulkPieceBytes;
constexpr Lanes kMapLanes = (1U << kMapPieces) - 1;

void locate_map(Warp& warp, const Access& access, device::AccessKind kind, Space space, U64 address,
                Places& places) {
  U64 addresses[kLanes] = {};
  for (unsigned piece = 0; piece < kMapPieces; ++piece) addresses[piece] = address + piece * kBulkPieceBytes;
  locate(warp, access, kind, space, addresses, kMapLanes, places);
}

[[noreturn]] void report_wrong_copy(Warp& warp, Site site, unsigned lane, device::FindingKind kind,
                                    const std::string& what) {
  device::FindingBuilder report(warp.threads[lane], site);
  report.cannot_be_waived(kind);
  report.fatal("a tensor copy is invalid",
               device::text("the copy of %s at %s %s", report.block_and_thread().c_str(),
                            report.lines().c_str(), what.c_str()));
}

TensorMap read_map(Warp& warp, Site site, unsigned lane, U64 address, unsigned rank) {
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) report_wrong_copy(warp, site, lane, device::FindingKind::Trap, otherwise);
  };
  require(address < kSharedWindow,
          "has its tensor map in local or shared memory; make the parameter a __grid_constant__");
  require_aligned(warp, site, lane, Space::Global, address, 64);
  const Access access{.site = site, .bytes = kBulkPieceBytes, .by_lane = lane};
  Places places;
  UndefinedBits undefined;
  locate_map(warp, access, device::AccessKind::Read, Space::Global, address, places);
  check_read(warp, access, places, undefined);
  TensorMap map{};
  std::memcpy(&map, places.of(0), sizeof map);

  bool is_valid = map.type() && map.swizzle <= 3 && map.last_dimension < TensorMap::kMostRank;
  for (unsigned d = 0; is_valid && d <= map.last_dimension; ++d)
    is_valid = map.box[d] - 1 < 256 && map.steps[d] != 0;
  require(is_valid && map.box[0] * map.type().value_or(kB32).bytes() % kBulkPieceBytes == 0,
          "is given what is no tensor map");
  require(map.last_dimension + 1U == rank, "has another number of coordinates than its tensor map");
  if (map.interleave != 0)
    device::FindingBuilder(warp.threads[lane], site).unsupported("an interleaved tensor map");
  return map;
}

/// One lane's copy.
class TileCopy {
 public:
  TileCopy(Warp& warp, const Instruction& instruction, unsigned lane)
      : copy_(warp, instruction, lane),
        loads_(instruction.detail_as<BulkForm>().to == Space::Shared),
        rank_(instruction.source_count - kBulkExtent),
        map_(read_map(warp, instruction.site, lane,
                      warp.values<U64>(instruction.source(loads_ ? kBulkSource : kBulkTarget))[lane], rank_)),
        shared_(warp.values(instruction.source(loads_ ? kBulkTarget : kBulkSource))[lane]) {
    copy_.type = map_.type().value_or(kB32);
    copy_.flushes = map_.element_type == TensorMap::kFlushedF32;
    copy_.rounds_to_tf32 = loads_ && map_.element_type >= TensorMap::kTf32;
    size_ = copy_.type.bytes();
    for (unsigned d = 0; d < rank_; ++d)
      corner_[d] = static_cast<I32>(warp.values(instruction.source(kBulkExtent + d))[lane]);
    require_aligned(warp, instruction.site, lane, Space::Shared, shared_, 128);
    if (corner_[0] * size_ % kBulkPieceBytes != 0)
      report_wrong_copy(warp, instruction.site, lane, device::FindingKind::Alignment,
                        "starts at a column that is no multiple of 16 bytes");
  }

  void run() {
    copy_rows(rank_ - 1, map_.address, true);
    copy_.finish();
  }

 private:
  void copy_rows(unsigned dimension, U64 address, bool is_inside) {
    if (dimension == 0) return copy_row(address, is_inside);
    for (U32 i = 0; i < map_.box[dimension]; i += map_.steps[dimension]) {
      const I64 index = corner_[dimension] + i;
      copy_rows(dimension - 1, address + index * map_.strides[dimension - 1],
                is_inside && index >= 0 && index < map_.sizes[dimension]);
    }
  }

  void copy_row(U64 address, bool is_inside) {
    const U32 row_bytes = map_.box[0] * size_;
    const I64 end = is_inside ? I64{map_.sizes[0]} * size_ : 0;
    for (U32 at = 0; at < row_bytes; at += kBulkPieceBytes) {
      const U32 plain = shared_ + at, place = plain ^ (plain >> 7 & ((1U << map_.swizzle) - 1)) << 4;
      const I64 offset = corner_[0] * size_ + at;
      const unsigned bytes =
          offset >= 0 && offset < end && offset + kBulkPieceBytes > end ? size_ : kBulkPieceBytes;
      for (unsigned part = 0; part < kBulkPieceBytes; part += bytes)
        copy_piece(place + part, address + offset + part, bytes, offset >= 0 && offset + part < end);
    }
    // A swizzled row takes the whole width of the pattern.
    shared_ += map_.swizzle != 0 ? std::max(row_bytes, 16U << map_.swizzle) : row_bytes;
  }

  void copy_piece(U32 shared, U64 global, unsigned bytes, bool is_inside) {
    constexpr U64 kNans = 0x7FF77FF77FF77FF7;
    if (is_inside) return loads_ ? copy_.copy(shared, global, bytes) : copy_.copy(global, shared, bytes);
    if (loads_) copy_.fill(shared, map_.fills_nan != 0 ? kNans : 0, bytes);
  }

  BulkCopy copy_;
  const bool loads_;
  const unsigned rank_;
  const TensorMap map_;
  U32 shared_;
  I64 size_ = 0;
  I64 corner_[TensorMap::kMostRank] = {};
};

void copy_tile(Warp& warp, const Instruction& instruction) {
  for_lanes(warp.lanes, [&](unsigned lane) { TileCopy(warp, instruction, lane).run(); });
}

/// Sources: the global address and the shared one. The warp does it once.
void publish_map(Warp& warp, const Instruction& instruction) {
  warp.cluster->sync_lanes(warp.index, warp.live, warp.live);
  const Access access{.site = instruction.site, .bytes = kBulkPieceBytes, .by_lane = warp.first_lane()};
  Places places;
  LaneData data;
  locate_map(warp, access, device::AccessKind::Read, Space::Shared, warp.first_value(instruction.source(1)),
             places);
  read(warp, access, places, data);
  locate_map(warp, access, device::AccessKind::Write, Space::Global,
             warp.first_value<U64>(instruction.source(0)) + instruction.offset, places);
  write(warp, access, places, data);
  warp.cluster->sync_lanes(warp.index, warp.live, warp.live);
}

void decode_replace(Decoding& d) {
  struct Field {
    std::size_t offset;
    U8 bits;
    bool is_array;
  };
  constexpr Field kFields[] = {
      {offsetof(TensorMap, address), 64, false},     {offsetof(TensorMap, last_dimension), 8, false},
      {offsetof(TensorMap, box), 32, true},          {offsetof(TensorMap, sizes), 32, true},
      {offsetof(TensorMap, strides), 64, true},      {offsetof(TensorMap, steps), 8, true},
      {offsetof(TensorMap, element_type), 8, false}, {offsetof(TensorMap, interleave), 8, false},
      {offsetof(TensorMap, swizzle), 8, false},      {offsetof(TensorMap, fills_nan), 8, false}};
  const Field field = kFields[d.take_one_of({"global_address", "rank", "box_dim", "global_dim",
                                             "global_stride", "element_stride", "elemtype",
                                             "interleave_layout", "swizzle_mode", "fill_mode"})];
  Decoding::require(d.take("tile") && d.take("b1024"));
  d.take_type();
  const Type type{Type::Kind::Bits, field.bits};
  const U64 index = field.is_array ? d.integer(1) : 0;
  Decoding::require(index < TensorMap::kMostRank);
  MemoryOperand place = d.memory(0, d.take_space());
  place.offset += static_cast<I64>(field.offset + index * type.bytes());
  d.emit_access(storer(type), {}, place, {d.source(d.count() - 1, type)});
}

void decode_tensor_map(Decoding& d) {
  d.require_hopper();
  if (d.take("replace")) return decode_replace(d);
  Decoding::require(d.take("cp_fenceproxy"));
  decode_nothing(d);
  d.emit_convergence();
  d.emit_access(publish_map, {}, d.memory(0, Space::Global), {d.shared_place(1, Space::Shared)});
}

}  // namespace

void decode_tensor_copy(Decoding& d) {
  d.take("tile");
  d.take_one_of({"1d", "2d", "3d", "4d", "5d"});
  emit_bulk_copy(d, copy_tile, true);
}

Family tensor_map_instructions() { return {{"tensormap", decode_tensor_map}}; }

}  // namespace kg::ptx
