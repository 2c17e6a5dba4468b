// One thread's large asynchronous copy, as cp.async.bulk makes it with or without a tensor map.
#pragma once

#include "emu/ptx/instructions/atomics.hpp"

namespace kg::ptx {

/// The `detail` of such an instruction. Its sources are the target, the source, the mbarrier and the mask of
/// the blocks to multicast to, and then the size or the coordinates.
struct BulkForm {
  Space to, from;
  bool is_multicast;
  std::optional<Reduction::Operation> operation{};
  Type type = kB32;
};

inline constexpr unsigned kBulkTarget = 0, kBulkSource = 1, kBulkMbarrier = 2, kBulkBlocks = 3,
                          kBulkExtent = 4;
inline constexpr unsigned kBulkPieceBytes = 16;

/// It is given in pieces, and checks a warp's worth of them at a time.
class BulkCopy {
 public:
  BulkCopy(Warp& warp, const Instruction& instruction, unsigned lane);

  /// `bytes` is a power of two, up to kBulkPieceBytes.
  void copy(U64 to, U64 from, unsigned bytes);
  /// For an element that lies outside its tensor.
  void fill(U64 to, U64 bits, unsigned bytes);
  /// Puts it on its mbarrier, or in the thread's group.
  void finish();

  Type type;             ///< Of the elements, for a reduction.
  bool flushes = false;  ///< Likewise.
  bool rounds_to_tf32 = false;

 private:
  void add(U64 to, unsigned bytes);
  void flush();
  void write_to(const U64* targets, U32 ticket);

  Warp& warp_;
  const Instruction& instruction_;
  const BulkForm& form_;
  const unsigned lane_;
  /// The blocks that it writes to, each as the upper bits of its addresses, with the ticket of those writes.
  std::vector<std::pair<U32, U32>> targets_;
  U32 read_ticket_;
  U64 total_bytes_ = 0;

  unsigned count_ = 0, bytes_ = 0;
  Lanes copied_ = 0;
  U64 to_[kLanes] = {}, from_[kLanes] = {};
  LaneData data_;
};

/// Takes what the two kinds share, and adds the instruction.
void emit_bulk_copy(Decoding& decoding, Execute execute, bool is_of_tensor);

}  // namespace kg::ptx
