// A call whose tensors are too large to hold. They are filled where they are used, and some of the blocks
// run.
#pragma once

#include <kernelgate/sampling_services.h>

#include <vector>

#include "device/site.hpp"

namespace kg::device {

class SampledCall {
 public:
  /// So many blocks run of a launch that has too many threads to run whole.
  static constexpr std::uint64_t kBlocks = 256;
  static constexpr std::uint64_t kMostThreadsOfWholeLaunch = kBlocks * 1024;
  /// Of one block, and of one copy or memset.
  static constexpr std::int64_t kMostSteps = 1 << 26;
  static constexpr std::uint64_t kMostTransferBytes = 32 << 20;

  SampledCall(kg_visit_memory provide, void* host) : provide_(provide), host_(host) {}

  /// Has the host fill the part of a tensor that one page of the shadow stands for.
  void provide(Address begin, std::uint64_t bytes) {
    pages.push_back(begin);
    provide_(host_, reinterpret_cast<char*>(begin), bytes);
  }
  /// No further block should start.
  bool is_spent() const { return pages.size() > kMostPages / 2 || steps > kMostSteps / 2; }
  /// Not even the running one can go on. A page's shadow may take 48 times its size.
  bool is_full() const { return pages.size() > kMostPages; }
  /// Whether memory lacks what some blocks would have written.
  bool has_left_out_blocks() const { return sample.blocks != 0; }

  std::vector<Address> pages;  ///< Where each that was provided starts.
  std::int64_t steps = 0;      ///< Of the blocks that have finished.
  kg_block_sample sample{};
  std::uint64_t first_block = 0;  ///< The serial number at which the launch of `sample` starts.

 private:
  static constexpr std::size_t kMostPages = 1 << 15;

  kg_visit_memory provide_;
  void* host_;
};

/// Why a call cannot be sampled.
inline constexpr const char* kTooBigToSample = "too big to run whole";

}  // namespace kg::device
