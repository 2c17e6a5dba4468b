#include "results/catalog.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace kg::results {

Id NameTable::add(std::initializer_list<std::string_view> parts) {
  joined_.clear();
  for (const std::string_view part : parts) joined_.append(part).push_back('\0');
  // Neighbouring rows mostly agree, or follow the order of an earlier run; comparing is quicker than hashing.
  for (const Id guess : {last_, last_ + 1}) {
    if (guess < names_.size() && names_[guess] == joined_) return last_ = guess;
  }
  const auto found = ids_.find(joined_);
  if (found != ids_.end()) return last_ = found->second;
  last_ = static_cast<Id>(names_.size());
  ids_.emplace(names_.emplace_back(joined_), last_);
  return last_;
}

std::string Series::name() const {
  return case_name.empty() ? std::string(op) : fmt::format("{}/{}", op, case_name);
}

std::string Series::place(bool full) const {
  std::string text(trim(fmt::format("{} {}", backend, arch)));
  if (full && !device.empty() && device != arch) text += fmt::format(" ({})", device);
  return text;
}

Id Catalog::add(const Series& s) {
  const Id id = series_.add({s.backend, s.device, s.arch, s.timer, s.op, s.variant, s.case_name});
  if (id == series_targets_.size()) series_targets_.push_back(targets_.add({s.backend, s.device, s.arch}));
  return id;
}

Id Catalog::add(const Setup& s) {
  return setups_.add({s.config, s.driver, s.runtime, s.compiler, s.cache, s.device_id});
}

Id Catalog::add(const CheckDetail& d) { return details_.add({d.level, d.reason, d.replay, d.check}); }

Series Catalog::series(Id id) const {
  const auto [backend, device, arch, timer, op, variant, case_name] = series_.parts<7>(id);
  return {backend, device, arch, timer, op, variant, case_name};
}

Series Catalog::target(Id id) const {
  const auto [backend, device, arch] = targets_.parts<3>(id);
  return {backend, device, arch};
}

Setup Catalog::setup(Id id) const {
  const auto [config, driver, runtime, compiler, cache, device_id] = setups_.parts<6>(id);
  return {config, driver, runtime, compiler, cache, device_id};
}

CheckDetail Catalog::detail(Id id) const {
  const auto [level, reason, replay, check] = details_.parts<4>(id);
  return {level, reason, replay, check};
}

std::vector<std::string> differences(const Setup& before, const Setup& after) {
  std::vector<std::string> found;
  const auto compare = [&](std::string_view what, std::string_view Setup::* part) {
    // An empty cell says that nothing was recorded, not that something changed.
    if (before.*part == after.*part || (before.*part).empty() || (after.*part).empty()) return;
    found.push_back(fmt::format("{} {} -> {}", what, before.*part, after.*part));
  };
  compare("config", &Setup::config);
  compare("driver", &Setup::driver);
  compare("runtime", &Setup::runtime);
  compare("compiler", &Setup::compiler);
  compare("cache", &Setup::cache);
  compare("card", &Setup::device_id);
  return found;
}

}  // namespace kg::results
