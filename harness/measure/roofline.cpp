#include "measure/roofline.hpp"

#include "measure/stopping_rule.hpp"

namespace kg::measure {
namespace {

double typical_time(const Clock& clock, const std::function<void()>& work) {
  work();  // Loads code and touches memory for the first time.
  std::vector<double> times(5);
  for (double& time : times) time = clock.time(work);
  return median(times);
}

}  // namespace

double Roofline::gb_per_s() {
  if (bandwidth_) return *bandwidth_;
  const kg_device_info& info = device_.info();
  const std::uint64_t wanted = (info.flags & KG_DEVICE_HOST_MEMORY) != 0
                                   ? std::min<std::uint64_t>(2 * info.cache_bytes, 256 << 20)
                                   : 1 << 30;
  const auto bytes = static_cast<std::int64_t>(
      std::max<std::uint64_t>(std::min(wanted, info.memory_bytes / 8), 1 << 20) / 256 * 256);
  const loader::Memory memory = device_.allocate(2 * bytes);
  char* const from = memory.start.get();
  device_.fill_words(from, bytes, 0x3C5A);
  const double microseconds = typical_time(clock_, [&] { device_.copy(from + bytes, from, bytes); });
  return bandwidth_.emplace(2e-3 * static_cast<double>(bytes) / microseconds);
}

double Roofline::gflop_per_s(std::int32_t unit) {
  std::optional<double>& rate = unit == KG_PEAK_MATRIX ? matrix_ : fma_;
  if (rate) return *rate;
  double flops = 0;
  const auto work = [&] {
    return loader::call_optional(device_.services().peak_work, unit, device_.stream(), &flops);
  };
  if (!work()) return rate.emplace(0);
  const double microseconds = typical_time(clock_, work);
  return rate.emplace(1e-3 * flops / microseconds);
}

}  // namespace kg::measure
