#include "device/cost_counter.hpp"

#include <algorithm>
#include <span>

#include "device/block_state.hpp"

namespace kg::device {
namespace {

constexpr unsigned kBankBytes = 4;
/// Each of 64 lanes may touch nine words.
using Pieces = std::array<Address, std::size_t{64} * 9>;

/// The pieces of memory that these lanes touch, each once, by their numbers.
std::span<Address> distinct_pieces(const CountedAccess& access, LaneMask lanes, unsigned piece_bytes,
                                   Pieces& room) {
  std::size_t count = 0;
  for_lanes(lanes, [&](unsigned lane) {
    const Address last = (access.at[lane] + access.bytes - 1) / piece_bytes;
    for (Address piece = access.at[lane] / piece_bytes; piece <= last && count < room.size(); ++piece)
      room[count++] = piece;
  });
  const std::span pieces(room.data(), count);
  std::ranges::sort(pieces);
  return {pieces.begin(), std::ranges::unique(pieces).begin()};
}

}  // namespace

BankLayout BankLayout::of_neighbours(unsigned banks, unsigned bytes, unsigned widening) {
  constexpr unsigned kLanes = 64;
  const unsigned lanes =
      std::min(widening * banks * kBankBytes / std::bit_ceil(std::max(bytes, kBankBytes)), kLanes);
  BankLayout layout{banks};
  for (unsigned group = 0; group < kLanes / lanes; ++group)
    layout.groups[group] = ~LaneMask{0} >> (kLanes - lanes) << group * lanes;
  return layout;
}

void CostCounter::add_global(const CountedAccess& access, unsigned transaction_bytes) {
  if (access.lanes == 0) return;
  auto& counts = sites_[access.site].counts;
  Pieces room;
  counts[KG_COUNT_TRANSACTIONS] += distinct_pieces(access, access.lanes, transaction_bytes, room).size();
  counts[KG_COUNT_NEEDED_BYTES] +=
      access.bytes * distinct_pieces({access.site, 0, access.at, 1}, access.lanes, 1, room).size();
}

void CostCounter::add_shared(const CountedAccess& access, const BankLayout& layout) {
  for (const LaneMask group : layout.groups) {
    if ((group & access.lanes) == 0) continue;
    Pieces room;
    std::array<unsigned, 64> words_in_bank{};
    for (const Address word : distinct_pieces(access, group & access.lanes, kBankBytes, room))
      ++words_in_bank[word % layout.banks];
    auto& counts = sites_[access.site].counts;
    counts[KG_COUNT_SHARED_PASSES] += std::ranges::max(words_in_bank);
    counts[KG_COUNT_BANK_CONFLICTS] += std::ranges::max(words_in_bank) - 1;
  }
}

void CostCounter::add_shared_rows(const CountedAccess& access) {
  constexpr unsigned kRowBytes = 128;
  sites_[access.site].counts[KG_COUNT_SHARED_PASSES] +=
      (std::popcount(access.lanes) * access.bytes + kRowBytes - 1) / kRowBytes;
}

void CostCounter::add_spill(const CountedAccess& access) {
  sites_[access.site].counts[KG_COUNT_SPILL_BYTES] +=
      std::uint64_t{access.bytes} * std::popcount(access.lanes);
}

bool CostCounter::has_enough_after(std::uint64_t blocks) {
  constexpr std::uint64_t kEnoughInstructions = 200'000;
  const std::uint64_t own = instructions_ - std::exchange(instructions_before_block_, instructions_);
  least_of_a_block_ = std::min(least_of_a_block_, own);
  most_of_a_block_ = std::max(most_of_a_block_, own);
  const bool are_alike = most_of_a_block_ - least_of_a_block_ <= most_of_a_block_ / 16;
  return blocks >= kLeastBlocks && instructions_ >= kEnoughInstructions && are_alike;
}

void CostCounter::report(const LaunchState& launch, const CountedCall& call) const {
  const LaunchConfig& config = launch.config;
  std::deque<std::vector<std::string>> lines;
  std::vector<kg_instruction_counts> instructions;
  for (const auto& [site, own] : sites_) {
    const std::vector<std::string>& path = lines.emplace_back(config.program->paths_and_lines_at(site));
    kg_instruction_counts& counts = instructions.emplace_back(kg_instruction_counts{
        path.empty() ? "" : path.back().c_str(), path.size() < 2 ? "" : path.front().c_str()});
    std::ranges::copy(own.counts, counts.counts);
  }
  const std::string kernel = config.program->kernel_name(config.kernel, {});
  const auto wave_size = static_cast<unsigned>(launch.wave_size);
  const kg_launch_counts counts{.kernel = kernel.c_str(),
                                .blocks = config.block_count(),
                                .blocks_run = launch.started_blocks * config.cluster_size(),
                                .resident_blocks = config.resident_blocks * config.cluster_size(),
                                .block_waves = (config.thread_count() + wave_size - 1) / wave_size,
                                .wave_size = wave_size,
                                .instruction_count = instructions.size(),
                                .instructions = instructions.data()};
  call.visit(call.host, &counts);
}

}  // namespace kg::device
