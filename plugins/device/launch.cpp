#include "device/launch.hpp"

#include <utility>

#include "device/text.hpp"

namespace kg::device {
namespace {

/// Why a GPU would refuse the grid or the block, if it would.
std::optional<std::string> shape_error(const LaunchConfig& launch) {
  const bool hip = launch.rules == VendorRules::Hip;
  const std::uint32_t most_rows = hip ? 65536 : 65535;
  const std::uint32_t most_blocks[] = {INT32_MAX, most_rows, most_rows};
  const std::uint32_t most_threads[] = {kMostBlockThreads, kMostBlockThreads, hip ? kMostBlockThreads : 64U};
  for (int d = 0; d < 3; ++d) {
    const char axis = "xyz"[d];
    if (launch.grid[d] == 0 || launch.grid[d] > most_blocks[d]) {
      return text("grid.%c is %u, and must be from 1 to %u", axis, launch.grid[d], most_blocks[d]);
    }
    if (launch.block[d] == 0 || launch.block[d] > most_threads[d]) {
      return text("block.%c is %u, and must be from 1 to %u", axis, launch.block[d], most_threads[d]);
    }
    if (launch.rules != VendorRules::Cuda && std::uint64_t{launch.grid[d]} * launch.block[d] > UINT32_MAX) {
      return text("grid.%c times block.%c is not under 2^32, as HIP requires", axis, axis);
    }
  }
  if (launch.thread_count() <= kMostBlockThreads) return std::nullopt;
  return text("a block has %u threads, and may have %u", launch.thread_count(), kMostBlockThreads);
}

std::uint64_t reserve_block_serials(std::uint64_t count) {
  static std::uint64_t next = 1;
  return std::exchange(next, next + count);
}

/// One block may multiply whole matrices, so the limit grows with the buffers. But a program may have
/// allocated gigabytes that this launch has nothing to do with.
std::int64_t step_limit_for(const WatchedCall& watch, const Memory& memory) {
  std::uint64_t bytes = std::min<std::uint64_t>(memory.allocated_bytes(), 4 << 20);
  for (const Region& region : watch.regions) bytes += region.size;
  return static_cast<std::int64_t>((1 << 26) + 256 * bytes);
}

}  // namespace

std::array<std::uint32_t, 3> LaunchConfig::block_index(std::uint64_t cluster_number, unsigned rank) const {
  std::array<std::uint32_t, 3> index{};
  for (int d = 0; d < 3; ++d) {
    const std::uint32_t clusters = grid[d] / cluster[d];
    index[d] = cluster_number % clusters * cluster[d] + rank % cluster[d];
    cluster_number /= clusters;
    rank /= cluster[d];
  }
  return index;
}

void LaunchConfig::validate() const {
  if (const auto why = shape_error(*this))
    refuse(ErrorCode::InvalidConfiguration, "invalid configuration: " + *why);
  if (shared_bytes <= shared_limit) return;
  refuse(ErrorCode::InvalidValue,
         text("invalid argument: %lu bytes of shared memory, where a block may have %lu%s", shared_bytes,
              shared_limit, shared_limit <= kSharedBytesWithoutOptIn ? " without opting in" : ""));
}

void LaunchConfig::refuse(ErrorCode code, const std::string& why) const {
  throw RuntimeError{code, why + ", in the launch at " + caller.line()};
}

LaunchState::LaunchState(const LaunchConfig& config, WatchedCall& watch, Memory& memory, int wave_size)
    : config(config),
      watch(watch),
      memory(memory),
      wave_size(wave_size),
      first_block(reserve_block_serials(config.block_count())),
      step_limit(watch.sampled ? SampledCall::kMostSteps : step_limit_for(watch, memory)),
      parameters("parameters", reinterpret_cast<Address>(config.arguments.data()),
                 config.arguments.size() * sizeof(LaunchConfig::ArgumentLine), Region::Kind::Unchecked),
      happens_before(wave_size) {}

void LaunchState::publish(Findings& findings) const {
  for (const auto& [finding, read_site, against_atomic, is_fatal] : pending) {
    const bool validated = against_atomic && validated_reads.contains(read_site);
    // Whether a racing read came before its write is the schedule's choice, and the race is the cause.
    const bool raced = finding.kind == FindingKind::Uninitialised && racing_reads.contains(read_site);
    if (!validated && !raced) findings.add(finding);
  }
}

}  // namespace kg::device
