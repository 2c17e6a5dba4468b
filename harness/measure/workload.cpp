#include "measure/workload.hpp"

#include <algorithm>
#include <cmath>

#include "check/check_case.hpp"

namespace kg::measure {
namespace {

constexpr double kMostCopies = 1024;
/// Enough launches, or enough traffic, to dwarf the fixed cost of starting a graph.
constexpr double kAmpleLaunches = 128;
constexpr double kAmpleTraffic = 8e9;
constexpr std::int64_t kVerifiedElements = 1 << 16;

std::int64_t pitch_of(const cases::Buffer& buffer) {
  return cases::round_up(std::max<std::int64_t>(buffer.bytes + buffer.misalignment, 1),
                         std::max<std::int64_t>(buffer.alignment, 256));
}

double cache_to_pass(const loader::Device& device) {
  return 3.0 * static_cast<double>(device.info().cache_bytes);
}

}  // namespace

char* Pool::reserve(std::int64_t bytes) {
  if (memory_.bytes < bytes) {
    release();
    memory_ = device_.allocate(bytes);
  }
  return memory_.start.get();
}

Workload::Workload(const loader::Device& device, Pool& pool, const cases::Problem& problem, bool rotate)
    : device_(device), problem_(problem) {
  const double traffic = std::max(problem.work.bytes, 1.0);
  const double to_cool = std::clamp(std::ceil(cache_to_pass(device) / traffic), 2.0, kMostCopies);
  const double ample = std::clamp(std::ceil(kAmpleTraffic / traffic), 2.0, kAmpleLaunches);
  // A copy that is updated in place serves one launch; any other may come round again.
  const bool in_place = std::any_of(problem.tensors.begin(), problem.tensors.end(),
                                    [](const cases::Tensor& t) { return t.aliases || t.role == KG_INOUT; });
  double copies = !rotate ? 1 : in_place ? std::max(to_cool, std::ceil(ample / 2)) : to_cool;

  // A table of which a launch touches only a part is shared, and the copies' indices pick other parts.
  double shared_bytes = 0;
  double bytes_per_copy = 1;
  for (const cases::Buffer& buffer : problem.buffers) {
    const auto pitch = static_cast<double>(pitch_of(buffer));
    const bool shared = pitch > 2 * traffic && pitch * copies > 2 * cache_to_pass(device);
    pitches_.push_back(shared ? 0 : pitch_of(buffer));
    (shared ? shared_bytes : bytes_per_copy) += pitch * (buffer.written ? 2 : 1);
  }
  const double room = static_cast<double>(device.info().memory_bytes) / 2 - shared_bytes;
  copies = std::clamp(std::floor(room / bytes_per_copy), 1.0, copies);
  check::require_memory(device, shared_bytes + copies * bytes_per_copy);
  copies_ = static_cast<std::int64_t>(copies);
  launches_ = in_place ? copies_ : std::max(copies_, static_cast<std::int64_t>(ample) / copies_ * copies_);

  constexpr std::int64_t kPage = 4096;
  const auto extent = [&](std::size_t b) {
    return cases::round_up(pitches_[b] > 0 ? pitches_[b] * copies_ : pitch_of(problem.buffers[b]), kPage);
  };
  std::int64_t total = kPage;
  for (std::size_t b = 0; b < pitches_.size(); ++b) total += extent(b) * (problem.buffers[b].written ? 2 : 1);
  char* next = pool.reserve(total);
  next += -reinterpret_cast<std::uintptr_t>(next) % kPage;

  for (std::size_t b = 0; b < pitches_.size(); ++b) {
    starts_.push_back(next + problem.buffers[b].misalignment);
    if (problem.buffers[b].written) {
      backups_.push_back({next, next + extent(b), pitches_[b], extent(b)});
      next += extent(b);
    }
    next += extent(b);
  }
  fill(Data::kTimed);
}

void Workload::fill(Data data) {
  seed_ = static_cast<std::uint64_t>(data);
  data_ = std::make_unique<check::Resident>(device_, problem_, starts_, pitches_, copies_, seed_);
  data_->fill_inputs();
  data_->fill_outputs(check::poison_word(check::Poison::kNaN), false);
  for (const Backup& backup : backups_) device_.copy(backup.kept, backup.live, backup.bytes);
  device_.finish();
}

std::vector<std::uint64_t> Workload::output_checksums() const {
  std::vector<std::uint64_t> sums;
  sums.reserve(backups_.size());
  for (const Backup& backup : backups_)
    sums.push_back(device_.checksum(backup.live, backup.pitch > 0 ? backup.pitch : backup.bytes));
  return sums;
}

bool Workload::cold(std::int64_t launches) const {
  return static_cast<double>(copies(launches)) * problem_.work.bytes >= cache_to_pass(device_);
}

void Workload::restore(std::int64_t launches) const {
  for (const Backup& backup : backups_) {
    device_.copy(backup.live, backup.kept, backup.pitch > 0 ? backup.pitch * copies(launches) : backup.bytes);
  }
}

std::set<std::int64_t> Workload::copies_to_verify(std::int64_t launches) const {
  const std::int64_t used = copies(launches);
  std::set<std::int64_t> chosen = {(launches - 1) % used};
  // In a shared buffer, a later launch may have written over an earlier one's result.
  const bool apart =
      std::all_of(backups_.begin(), backups_.end(), [](const Backup& b) { return b.pitch > 0; });
  const double cost_per_item =
      problem_.cost() / static_cast<double>(std::max<std::int64_t>(problem_.work.items, 1));
  if (apart && problem_.work.is_slow_to_check == 0 && cost_per_item < 16.0 * kVerifiedElements)
    chosen.insert({0, used - 1});
  return chosen;
}

void Workload::verify(const loader::Kernel& kernel, std::int64_t copy) const {
  check::verify_sample(problem_, kernel, data_->reader(copy), check::Poison::kNaN, seed_ + copy,
                       kVerifiedElements);
}

}  // namespace kg::measure
