// One launch: what was asked for, and what its blocks share while it runs.
#pragma once

#include <array>
#include <map>
#include <set>
#include <tuple>

#include "device/happens_before.hpp"
#include "device/memory.hpp"
#include "device/partial_order.hpp"
#include "device/runtime_error.hpp"
#include "device/speculation.hpp"

namespace kg::device {

/// Whose limits a launch is held to. Translated code is CUDA that must also run as HIP.
enum class VendorRules : std::int32_t { Cuda = 1, Translated = 2, Hip = 3 };

/// What every AMD part has. A launch under CUDA's rules may opt in to more.
inline constexpr std::uint64_t kPortableSharedBytes = 64 << 10;
inline constexpr std::uint64_t kSharedBytesWithoutOptIn = 48 << 10;
inline constexpr std::uint32_t kMostBlockThreads = 1024;

struct LaunchConfig {
  struct alignas(64) ArgumentLine {
    char bytes[64];
  };

  std::uint64_t block_count() const { return std::uint64_t{grid[0]} * grid[1] * grid[2]; }
  unsigned thread_count() const { return block[0] * block[1] * block[2]; }

  // To the scheduler and the checks a whole cluster is one block, since its blocks share their memory. Their
  // threads are numbered through, each block's from the start of a wave.

  unsigned cluster_size() const { return cluster[0] * cluster[1] * cluster[2]; }
  std::uint64_t cluster_count() const { return block_count() / cluster_size(); }
  unsigned thread_stride() const {
    return (thread_count() + Tickets::kLanes - 1) / Tickets::kLanes * Tickets::kLanes;
  }
  unsigned cluster_threads() const {
    return cluster_size() == 1 ? thread_count() : cluster_size() * thread_stride();
  }
  /// Where in the grid a block of a cluster is.
  std::array<std::uint32_t, 3> block_index(std::uint64_t cluster_number, unsigned rank) const;

  /// Throws RuntimeError if a GPU would refuse the grid, the block or the amount of shared memory.
  void validate() const;
  /// Throws a RuntimeError that names the line of the launch.
  [[noreturn]] void refuse(ErrorCode code, const std::string& why) const;

  std::uint32_t grid[3], block[3];
  std::uint32_t cluster[3] = {1, 1, 1};
  VendorRules rules = VendorRules::Hip;
  /// Whether a plain read of what another block wrote needs an acquiring fence of the reader's own.
  bool readers_fence;
  std::uint64_t shared_bytes;  ///< The dynamic part.
  std::uint64_t shared_limit;  ///< For the static and dynamic parts together.
  Program* program;
  /// The start of the kernel. Site::None if it is called by a wrapper, which stands on the launch's line.
  Site kernel;
  std::vector<ArgumentLine> arguments;  ///< Threads may read these bytes freely.
  Trace caller;
  /// Whether another block sees a plain write only after the writer's cache has been written back.
  bool needs_write_back = false;
  /// Whether the waves of a block may lie behind two caches. If not given, those of 32 lanes may.
  std::optional<bool> two_caches_per_block;
  /// How many blocks, or clusters, the device holds at once, or 0 if the front end does not know.
  std::uint64_t resident_blocks = 0;
};

/// A finding that later accesses of the launch may explain, and so withdraw.
struct PendingFinding {
  Finding finding;
  Site read_site = Site::None;  ///< Set if the finding is about a read.
  bool against_atomic = false;  ///< Whether it is a race between that read and an atomic.
  bool is_fatal = false;
};

class LaunchState {
 public:
  LaunchState(const LaunchConfig& config, WatchedCall& watch, Memory& memory, int wave_size);

  /// When the launch has ended: passes on the findings that still stand.
  void publish(Findings& findings) const;

  const LaunchConfig& config;
  WatchedCall& watch;
  Memory& memory;
  const int wave_size;
  const std::uint64_t first_block;  ///< The serial number of block 0.
  const std::int64_t step_limit;    ///< How many accesses and syncs each block may make.
  Region parameters;
  Speculation* speculation = nullptr;  ///< Set while blocks run on several cores.

  // Only blocks that run one at a time touch the rest.
  CostCounter* counter = nullptr;  ///< Set if the call is counted.
  HappensBefore happens_before;
  std::unordered_map<std::uint64_t, std::shared_ptr<const Tickets>> tickets;  ///< By block.
  bool order_matters = false;
  bool needs_every_block = false;
  bool is_sample = false;  ///< Some of its blocks do not run.
  std::vector<PendingFinding> pending;
  /// What tells findings apart: their two sites, their kind, their buffer and the calls that led to them.
  using Cause = std::tuple<Site, Site, FindingKind, std::string, std::vector<Site>>;
  std::set<Cause> reported_or_waived;
  /// The shadow keeps one store for each cell. These are the stores that it lost to others of the same value,
  /// by cell: the latest from the same wave, from the same block, and from another block.
  std::map<Address, std::array<AccessRecord, 3>> displaced_stores;
  std::set<Site> racing_reads;
  /// Plain reads whose value then went to a compare-and-swap of the same word, which validates it.
  std::set<Site> validated_reads;
  std::int64_t idle_polls = 0;  ///< Since anything last changed.
  std::uint64_t started_blocks = 0;
};

}  // namespace kg::device
