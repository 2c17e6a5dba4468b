// The unordered accesses that are no finding in machine code.
#include "emu/amdgcn/block.hpp"

namespace kg::amdgcn {

/// Whether the store leaves memory as it is, or as another lane of the same instruction is leaving it.
bool Block::stores_same_value(const device::Access& access, const device::AccessRecord& earlier) const {
  const auto& wave = static_cast<const Wave&>(access.thread);
  const auto data_of = [&](unsigned lane) {
    std::array<U32, 4> words{};
    for (unsigned i = 0; i < (access.bytes + 3) / 4; ++i)
      words[i] = wave.row(checked.data + i)[lane] >> checked.shift;
    return words;
  };
  const unsigned lane = lane_of(wave), other_lane = earlier.thread() % wave.size;
  const bool same_instruction =
      earlier.block() == serial() && earlier.clock == clock && earlier.site == access.site;
  if (!same_instruction)
    return std::memcmp(data_of(lane).data(), reinterpret_cast<const void*>(checked.at[lane]), access.bytes) ==
           0;
  return checked.at[lane] == checked.at[other_lane] &&
         std::memcmp(data_of(lane).data(), data_of(other_lane).data(), access.bytes) == 0;
}

bool Block::copies_same_value(const device::Access& access) const {
  constexpr std::array<U8, 16> kZeros{};
  const unsigned lane = lane_of(access.thread);
  const void* from =
      (checked.zeroed >> lane & 1) != 0 ? kZeros.data() : reinterpret_cast<const void*>(checked.at[lane]);
  return std::memcmp(from, reinterpret_cast<const void*>(checked.copied_to[lane]), checked.copied_bytes) == 0;
}

bool Block::excuses_race(const device::Access& access, device::AccessKind kind,
                         const device::AccessRecord& earlier) {
  using device::AccessKind;
  if (checked.is_copy && copies_same_value(access)) return true;
  if (checked.is_store && stores_same_value(access, earlier)) return true;

  // In LDS an atomic store is encoded as a plain one, and so it is everywhere on gfx90a and RDNA 3. A plain
  // store may therefore be the flag that a load polls, or the release of a lock.
  auto& wave = static_cast<Wave&>(access.thread);
  const Generation generation = wave.arch().generation;
  const bool may_be_atomic =
      lds().holds(access.at, 1) || generation == Generation::Cdna2 || generation == Generation::Rdna3;
  if (!may_be_atomic) return false;
  if (checked.polls && earlier.kind() == AccessKind::Write) {
    acquire_signal(wave, earlier);
    return true;
  }
  if (kind != AccessKind::Write || earlier.kind() == AccessKind::Read || earlier.kind() == AccessKind::Write)
    return false;
  const Instruction* atomic = code().at(static_cast<U32>(earlier.site), wave.size);
  return earlier.kind() == AccessKind::AtomicRead || (atomic != nullptr && atomic->is(kExchanges));
}

}  // namespace kg::amdgcn
