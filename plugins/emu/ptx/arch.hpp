// The NVIDIA archs that are emulated, each as one card has it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kg::ptx {

struct Arch {
  bool is_hopper() const { return number == 90; }

  std::string_view name;
  unsigned number;
  std::string_view card;
  unsigned processors;
  std::uint32_t shared_per_processor;
  std::uint32_t shared_per_block;  ///< If a kernel opts in.
};

inline constexpr std::array<Arch, 2> kArchs = {{
    {"sm_80", 80, "NVIDIA A100-SXM4-80GB", 108, 164 << 10, 163 << 10},
    {"sm_90", 90, "NVIDIA H100 80GB HBM3", 132, 228 << 10, 227 << 10},
}};

// What the two have in common.
inline constexpr unsigned kThreadsPerProcessor = 2048, kBlocksPerProcessor = 32,
                          kRegistersPerProcessor = 65536;
/// The system's part of each block's shared memory, which comes first.
inline constexpr std::uint32_t kReservedSharedBytes = 1024;

}  // namespace kg::ptx
