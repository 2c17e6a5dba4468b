#include "measure/roofline.hpp"

#include <algorithm>
#include <cmath>

#include "measure/stopping_rule.hpp"
#include "measure/timing_services.hpp"

namespace kg::measure {
namespace {

/// A ceiling only rises when it is measured again.
void raise_ceiling(double& rate, double amount, double microseconds) {
  if (microseconds > 0) rate = std::max(rate, 1e-3 * amount / microseconds);
}

}  // namespace

Roofline::Roofline(const loader::Device& device, const Clock& clock) : device_(device), clock_(clock) {
  ceilings_.cache_bytes = static_cast<double>(device.info().cache_bytes);
  ceilings_.is_host = device.info().device_type == KG_DEVICE_CPU;
  measure_memory(Reading::kTypical);
  measure_arithmetic(KG_PEAK_FMA, Reading::kTypical);
}

/// `work` returns false if the device cannot do it, and the time is then 0.
double Roofline::time(Reading reading, const std::function<bool()>& work) const {
  if (!work()) return 0;  // This first call also loads code and touches memory.
  std::vector<double> times(reading == Reading::kTypical ? 5 : 15);
  for (double& one : times) one = clock_.time(work);
  return reading == Reading::kTypical ? median(times) : std::ranges::min(times);
}

void Roofline::measure_memory(Reading reading) {
  const kg_device_info& info = device_.info();
  const std::uint64_t wanted = (info.flags & KG_DEVICE_HOST_MEMORY) != 0
                                   ? std::min<std::uint64_t>(2 * info.cache_bytes, 256 << 20)
                                   : 1 << 30;
  const auto half = static_cast<std::int64_t>(
      std::max<std::uint64_t>(std::min(wanted, info.memory_bytes / 8), 1 << 20) / 256 * 256);
  const std::int64_t bytes = 2 * half;
  const loader::Memory memory = device_.allocate(bytes);
  char* const start = memory.start.get();
  device_.fill_words(start, half, 0x3C5A);

  const auto measure = [&](double& rate, const std::function<bool()>& pass) {
    raise_ceiling(rate, static_cast<double>(bytes), time(reading, pass));
  };
  const kg_timing_services services = timing_services(device_);
  measure(ceilings_.copy_gb_per_s, [&] {
    device_.copy(start + half, start, half);
    return true;
  });
  measure(ceilings_.read_gb_per_s,
          [&] { return loader::call_optional(services.read_memory, start, bytes, device_.stream()); });
  measure(ceilings_.write_gb_per_s,
          [&] { return loader::call_optional(services.write_memory, start, bytes, device_.stream()); });
}

void Roofline::measure_arithmetic(std::int32_t unit, Reading reading) {
  double flops = 0;
  const double microseconds = time(reading, [&] {
    return loader::call_optional(device_.services().peak_work, unit, device_.stream(), &flops);
  });
  raise_ceiling(unit == KG_PEAK_MATRIX ? ceilings_.matrix_gflop_per_s : ceilings_.fma_gflop_per_s, flops,
                microseconds);
}

double Roofline::gflop_per_s(std::int32_t unit) {
  if (unit == KG_PEAK_MATRIX_8BIT) return 2 * gflop_per_s(KG_PEAK_MATRIX);
  if (unit != KG_PEAK_MATRIX) return ceilings_.fma_gflop_per_s;
  if (!std::exchange(measured_matrix_, true)) measure_arithmetic(unit, Reading::kTypical);
  return ceilings_.matrix_gflop_per_s;
}

bool Roofline::is_impossible(const TimedWork& work, double time_us) {
  if (time_us >= ceilings_.least_possible_us(work)) return false;
  if (std::exchange(measured_again_, true)) return true;
  measured_matrix_ = true;
  for (const std::int32_t unit : {KG_PEAK_FMA, KG_PEAK_MATRIX}) measure_arithmetic(unit, Reading::kBest);
  try {
    measure_memory(Reading::kBest);
  } catch (const loader::CallError& error) {
    // A large case may leave no room for the measurement. The first one then stands.
    if (error.status() != KG_OUT_OF_MEMORY) throw;
  }
  return time_us < ceilings_.least_possible_us(work);
}

}  // namespace kg::measure
