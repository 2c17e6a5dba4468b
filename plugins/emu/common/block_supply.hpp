#pragma once

#include <array>
#include <memory>

#include "device/scheduler.hpp"

namespace kg::emu {

/// Supplies the blocks of one launch. A Block has `join(launch, grid)` and `leave()`.
template <class Block, class Grid>
class BlockSupply final : public device::Executor {
 public:
  explicit BlockSupply(Grid& grid) : grid_(grid) {}

  int most_cores() const override { return kMostCores; }
  device::BlockState& take_block(int core, device::LaunchState& launch) override {
    // A block that has just been given back is still joined to the launch, and keeps the shadow of its LDS.
    std::unique_ptr<Block> block = std::move(last_used_[core]);
    if (block != nullptr && launch.speculation == nullptr) return *block.release();
    if (block != nullptr) block->leave();
    if (block == nullptr) block = std::move(spare()[core]);
    if (block == nullptr) block = std::make_unique<Block>();
    block->join(launch, grid_);
    return *block.release();
  }
  void give_back(int core, device::BlockState& state) override {
    std::unique_ptr<Block> block(static_cast<Block*>(&state));
    if (!block->speculating && last_used_[core] == nullptr) {
      last_used_[core] = std::move(block);
      return;
    }
    block->leave();
    spare()[core] = std::move(block);
  }

  ~BlockSupply() override {
    if (last_used_[0] == nullptr) return;
    last_used_[0]->leave();
    spare()[0] = std::move(last_used_[0]);
  }

 private:
  static constexpr int kMostCores = 256;
  using BlockForEachCore = std::array<std::unique_ptr<Block>, kMostCores>;

  /// Kept between launches, since a wave's registers are slow to fault in.
  static BlockForEachCore& spare() {
    static auto* const all = new BlockForEachCore;
    return *all;
  }

  Grid& grid_;
  BlockForEachCore last_used_;
};

}  // namespace kg::emu
