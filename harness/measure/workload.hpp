// The buffers that a case is timed on: several copies, so that each launch finds the cache cold.
#pragma once

#include <algorithm>
#include <set>

#include "check/resident.hpp"

namespace kg::measure {

/// One allocation that grows, since allocating for each case would take longer than timing it.
class Pool {
 public:
  explicit Pool(const loader::Device& device) : device_(device) {}
  /// What an earlier call returned is no longer valid.
  char* reserve(std::int64_t bytes);
  void release() { memory_ = {}; }

 private:
  const loader::Device& device_;
  loader::Memory memory_;
};

class Workload {
 public:
  /// With `rotate`, copies whose traffic totals three times the last-level cache; else one.
  Workload(const loader::Device& device, Pool& pool, const cases::Problem& problem, bool rotate);

  /// The values are seeds. A workload starts with the timed data.
  enum class Data : std::uint8_t { kTimed = 1, kOther = 2 };
  /// Puts new inputs at the same addresses, and poison in the outputs.
  void fill(Data data);

  /// How many launches a graph should hold. They take the copies in turn.
  std::int64_t launches() const { return launches_; }
  check::Addresses addresses(std::int64_t launch) const { return data_->addresses(launch % copies_); }
  /// How many copies that many launches use.
  std::int64_t copies(std::int64_t launches) const { return std::min(launches, copies_); }
  /// Whether so many launches leave none of the first one's data in the cache.
  bool cold(std::int64_t launches) const;

  /// Enqueues undoing the first launches: overwritten inputs come back, and poison in the outputs.
  void restore(std::int64_t launches) const;

  /// Of the first copy of each buffer that the kernel writes.
  std::vector<std::uint64_t> output_checksums() const;

  /// The copies that are worth verifying after so many launches.
  std::set<std::int64_t> copies_to_verify(std::int64_t launches) const;
  /// Checks a sample of what was written to one. Throws check::Stop.
  void verify(const loader::Kernel& kernel, std::int64_t copy) const;

 private:
  struct Backup {
    char* live;
    char* kept;
    std::int64_t pitch;  ///< 0 if the copies share the buffer.
    std::int64_t bytes;
  };

  const loader::Device& device_;
  const cases::Problem& problem_;
  std::uint64_t seed_ = 0;
  check::Addresses starts_;
  std::vector<std::int64_t> pitches_;
  std::int64_t copies_ = 1;
  std::int64_t launches_ = 1;
  std::unique_ptr<check::Resident> data_;
  std::vector<Backup> backups_;
};

}  // namespace kg::measure
