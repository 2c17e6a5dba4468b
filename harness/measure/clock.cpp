#include "measure/clock.hpp"

#include "support/progress.hpp"

namespace kg::measure {

Clock::Clock(const loader::Device& device) : device_(device) {
  if (loader::call_optional(device.services().create_event, &start_))
    loader::call(device.services().create_event, &stop_);
}

double Clock::on_device(const std::function<void()>& before, const std::function<void()>& work) const {
  const kg_services& services = device_.services();
  device_.held([&] {
    before();
    loader::call(services.record, start_, device_.stream());
    work();
    loader::call(services.record, stop_, device_.stream());
  });
  double microseconds = 0;
  loader::call(services.elapsed, start_, stop_, &microseconds);
  return microseconds;
}

double Clock::on_host(const std::function<void()>& before, const std::function<void()>& work) const {
  before();
  device_.finish();
  const Stopwatch watch;
  work();
  device_.finish();
  return watch.seconds() * 1e6;
}

double Clock::time(const std::function<void()>& work) const {
  return has_events() ? on_device([] {}, work) : on_host([] {}, work);
}

}  // namespace kg::measure
