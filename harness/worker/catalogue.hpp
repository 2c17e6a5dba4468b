// A worker's plugin, with the suites and services that go with it.
#pragma once

#include <deque>
#include <map>

#include "cases/generate.hpp"
#include "worker/protocol.hpp"

namespace kg::worker {

class Catalogue {
 public:
  /// Throws loader::Unusable for the plugin, and kg::Error for a suite.
  explicit Catalogue(const LoadRequest& request);

  PluginInfo info() const;
  const loader::Plugin& plugin() const { return plugins_.front(); }
  const kg_services& services() const { return services_; }
  const loader::Kernel& kernel(std::uint32_t index) const { return plugin().kernels.at(index); }
  const loader::Suite& suite_of(std::uint32_t kernel) const;
  cases::Case parse(std::uint32_t kernel, const std::string& name) const;

  CaseList plan(const PlanRequest& request);
  /// The case with each other value of each tunable, in the nearest of the configurations that it supports.
  std::vector<PlannedCase> in_each_setting(const VaryRequest& request, const Names& supported) const;
  std::vector<PlannedCase> vary(const VaryRequest& request) const;

 private:
  void add_suites(const loader::Plugin& holder);
  const std::vector<cases::Case>& cases_of(const loader::Suite& suite, const PlanRequest& request);

  std::deque<loader::Plugin> plugins_;  ///< The one under test comes first.
  kg_services services_{};
  std::string only_device_;  ///< The emulated one that PyTorch was told of, if any.
  std::map<std::string, const loader::Suite*> suites_;
  std::map<std::string, std::vector<cases::Case>> generated_;
};

}  // namespace kg::worker
