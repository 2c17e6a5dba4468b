#include "worker/catalogue.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "cases/hardships.hpp"
#include "cases/limits.hpp"
#include "cases/pairwise.hpp"
#include "cases/shapes.hpp"
#include "loader/device.hpp"
#include "loader/emulator.hpp"
#include "loader/locations.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::worker {
namespace {

using loader::field_text;
using loader::text_of;

/// A case that was raised to meet a kernel's limits is left out if that made it this costly.
constexpr double kMostCostOfARepair = 2e7;

kg_services services_of(const loader::Plugin& plugin) {
  if (plugin.table.services != nullptr) return loader::resized(plugin.table.services);
  const std::string backend = text_of(plugin.table.backend);
  const std::optional<Backend> known = parse_backend(backend);
  if (!known)
    throw loader::Unusable(fmt::format("unknown backend: '{}' is not {}", backend, backend_choices()));
  try {
    const loader::Plugin provider = loader::load_plugin(loader::bundled_plugin(*known));
    if (provider.table.services == nullptr) throw loader::Unusable("it offers no services");
    return loader::resized(provider.table.services);
  } catch (const loader::Unusable& error) {
    throw loader::Unusable(fmt::format("it needs kernelgate's own {} plugin: {}", backend, error.what()));
  }
}

DeviceInfo summarise(const kg_device_info& device) {
  const bool simulated = (device.flags & KG_DEVICE_SIMULATED) != 0;
  const std::string name = field_text(device.name);
  return {device.index,
          name,
          field_text(device.id),
          is_emulated_name(name) ? name : field_text(device.arch),
          field_text(device.driver),
          device.wave_size,
          device.memory_bytes,
          device.cache_bytes,
          simulated,
          !simulated && device.device_type != KG_DEVICE_CPU};
}

/// Throws if a declaration names what the op does not have, which would make it silently void.
void check_declarations(const loader::Kernel& kernel, const std::vector<cases::Case>& all) {
  if ((kernel.preconditions.empty() && kernel.conventions.empty()) || all.empty()) return;
  std::set<std::string> tensors;
  for (const cases::Case& c : cases::option_combinations(all[0], 256)) {
    if (const auto problem = cases::fitted(c, HUGE_VAL)) {
      for (const cases::Tensor& tensor : problem->tensors) tensors.insert(tensor.name);
    }
  }
  cases::check_subjects(kernel, *all[0].suite, {tensors.begin(), tensors.end()});
}

PlannedCase planned(const loader::Kernel& kernel, const cases::Case& c) {
  const cases::Problem problem = cases::describe(c, &kernel);
  PlannedCase entry{c.name(), problem.cost(), !cases::excluded_by(kernel, problem).empty()};
  entry.hardships = cases::hardships_of(problem);
  entry.has_ordinary_values = c.has_ordinary_values();
  for (const std::size_t key : cases::size_keys(*c.suite)) {
    if (c.keys[key] == 0) entry.has_zero_size = true;
    if (c.keys[key] > 1) entry.sizes_above_one.push_back(c.suite->keys[key].name);
  }
  return entry;
}

/// Unlike a generated one, a case that a person wrote must mean all that it says.
cases::Case written_case(const loader::Suite& suite, const std::string& name) {
  const cases::Case c = cases::parse_case(suite, name);
  const std::string applied = cases::describe(c).source.name();
  if (applied == c.name()) return c;
  throw bad_input("'{}/{}' is not a case: of its values and layout, the op allows only '{}'", suite.op, name,
                  applied);
}

void require_emulated_device(const loader::Plugin& emulator, const std::string& name) {
  std::vector<std::string> names;
  for (const kg_device_info& device : loader::list_devices(services_of(emulator)))
    names.push_back(field_text(device.name));
  if (std::ranges::count(names, name) == 0)
    throw loader::Unusable(fmt::format("the emulator has no {}, only {}", name, join(names, ", ")));
}

}  // namespace

Catalogue::Catalogue(const LoadRequest& request) : only_device_(request.python.emulated_device) {
  // The emulator comes first, or the plugin would bring in the vendor's runtime.
  const auto emulator = request.emulated ? std::optional(loader::load_emulator()) : std::nullopt;
  if (emulator && !only_device_.empty()) require_emulated_device(*emulator, only_device_);
  const bool in_python = is_python_file(request.plugin);
  const loader::Plugin& tested = plugins_.emplace_back(loader::load_plugin(request.plugin));
  if (tested.table.backend != nullptr) {
    const bool on_emulator = emulator && is_gpu(parse_backend(tested.table.backend).value_or(Backend::kCpu));
    if (on_emulator && !in_python) loader::require_shared_runtime(tested.path);
    services_ = services_of(on_emulator ? *emulator : tested);
  }

  // The first suite of an op holds: one that the user names, the plugin's own, then the bundled one. A
  // kernel in Python is called as its own op is, so no other can serve it.
  if (in_python) add_suites(tested);
  const auto load_suites = [&](const fs::path& path) {
    try {
      add_suites(plugins_.emplace_back(loader::load_plugin(path)));
    } catch (const loader::Unusable& error) {
      throw bad_input("cannot load suites: {}", error.what());
    }
  };
  for (const std::string& path : request.suites) load_suites(path);
  add_suites(tested);
  load_suites(loader::bundled_suites());
}

void Catalogue::add_suites(const loader::Plugin& holder) {
  for (const loader::Suite& suite : holder.suites) suites_.emplace(suite.op, &suite);
}

PluginInfo Catalogue::info() const {
  const kg_plugin& table = plugin().table;
  PluginInfo info{"",
                  text_of(table.backend),
                  text_of(table.compiler),
                  text_of(table.runtime),
                  text_of(table.archs),
                  text_of(table.note),
                  hash_text(read_file(plugin().path))};
  for (const loader::Kernel& kernel : plugin().kernels) {
    const std::string fingerprint = text_of(kernel.table.fingerprint);
    const auto index = static_cast<std::uint32_t>(&kernel - plugin().kernels.data());
    (kernel.has(KG_BASELINE) ? info.baselines : info.kernels)
        .push_back({index, kernel.op, kernel.variant, fingerprint.empty() ? info.hash : fingerprint,
                    text_of(kernel.table.archs), text_of(kernel.table.fallback_on), cases::leeway_of(kernel),
                    cases::declarations(kernel), kernel.table.traits});
  }
  // A Python file's kernels lie in the modules that it imports.
  if (is_python_file(plugin().path) && !info.kernels.empty()) info.hash = info.kernels.front().fingerprint;
  std::stable_sort(info.kernels.begin(), info.kernels.end(),
                   [](const auto& a, const auto& b) { return a.op < b.op; });
  for (const auto& [op, suite] : suites_) {
    SuiteInfo& entry = info.suites.emplace_back(SuiteInfo{op, text_of(suite->table.summary)});
    for (const loader::Key& key : suite->keys) {
      using enum config::ShapeKey::Kind;
      const auto kind = !key.is_size() ? kOther : key.hide_at_typical ? kSizeAddedLater : kSize;
      entry.keys.push_back({key.name, kind, key.options});
    }
    for (const loader::Plugin& holder : plugins_) {
      if (std::ranges::count(holder.suites, op, &loader::Suite::op) > 0)
        entry.libraries.push_back(holder.path);
    }
  }
  if (table.backend == nullptr) return info;
  try {
    for (const kg_device_info& device : loader::list_devices(services_))
      info.devices.push_back(summarise(device));
  } catch (const loader::CallError& error) {
    info.unusable = error.what();
  }
  std::erase_if(info.devices, [&, own = parse_backend(info.backend)](const DeviceInfo& device) {
    if (!only_device_.empty()) return device.name != only_device_;
    return device.emulated() && own != Backend::kEmu && own != backend_of_arch(device.arch);
  });
  if (std::ranges::any_of(info.devices, &DeviceInfo::emulated)) info.backend = to_text(Backend::kEmu);
  return info;
}

const loader::Suite& Catalogue::suite_of(std::uint32_t index) const { return *suites_.at(kernel(index).op); }

cases::Case Catalogue::parse(std::uint32_t index, const std::string& name) const {
  return cases::parse_case(suite_of(index), name);
}

const std::vector<cases::Case>& Catalogue::cases_of(const loader::Suite& suite, const PlanRequest& request) {
  const std::string key = fmt::format("{} {} {}", suite.op, to_text(request.level), request.on_gpu);
  if (!generated_.contains(key)) {
    generated_[key] = request.level == Level::kTimed ? cases::timed_cases(suite, request.on_gpu)
                                                     : cases::generate(suite, request.level);
  }
  return generated_[key];
}

CaseList Catalogue::plan(const PlanRequest& request) {
  const loader::Kernel& tested = kernel(request.kernel);
  const loader::Suite& suite = suite_of(request.kernel);
  const std::vector<cases::Case>& own = cases_of(suite, request);
  check_declarations(tested, own);

  CaseList plan;
  std::set<std::string> names;
  const auto add = [&](const PlannedCase& entry) {
    if (names.insert(entry.name).second) plan.cases.push_back(entry);
  };
  const auto add_with_repair = [&](const cases::Case& c) {
    const PlannedCase entry = planned(tested, c);
    add(entry);
    const auto nearest = entry.excluded ? cases::nearest_allowed(tested, c) : std::nullopt;
    if (!nearest) return;
    const PlannedCase repair = planned(tested, *nearest);
    if (repair.cost <= std::max(kMostCostOfARepair, 2 * entry.cost)) add(repair);
  };
  if (!request.shapes_only) std::for_each(own.begin(), own.end(), add_with_repair);
  if (!request.shapes_only && tested.has(KG_TAKES_VIEWS))
    std::ranges::for_each(cases::view_cases(suite, request.level), add_with_repair);
  if (!request.shapes_only && request.is_simulated && request.level == Level::kHuge)
    std::ranges::for_each(cases::sampled_huge_cases(suite), add_with_repair);
  if (request.is_simulated && request.level == Level::kTimed && !request.shapes_only && !own.empty()) {
    const auto cost_of = [](const cases::Case& c) { return cases::describe(c).cost(); };
    if (const auto small = cases::fitted(std::ranges::max(own, {}, cost_of), check::kCostOfWholeCount))
      add_with_repair(small->source);
  }
  for (const ListedShape& shape : request.shapes) {
    try {
      const cases::Case listed = written_case(suite, shape.name);
      add_with_repair(listed);
      PlannedCase& entry = *std::ranges::find(plan.cases, listed.name(), &PlannedCase::name);
      if (shape.is_required) entry.listed_at = shape.where;
      // For a kernel that is compiled per case, each configuration would be another build.
      entry.is_kept = entry.is_kept || (!shape.is_required && tested.table.instance == nullptr);
    } catch (const Error& error) {
      throw bad_input("{}: {}", shape.where, error.what());
    }
  }
  for (const std::string& name : request.named) {
    // A layout may hold only with the types that this kernel asks for.
    plan.named.push_back(
        planned(tested, names.contains(name) ? parse(request.kernel, name) : written_case(suite, name)));
  }
  return plan;
}

std::vector<PlannedCase> Catalogue::in_each_setting(const VaryRequest& request,
                                                    const Names& supported) const {
  const loader::Kernel& tested = kernel(request.kernel);
  if (supported.empty()) return {};
  const Names usual = split(supported.front(), ' ');
  const auto distance = [&](const std::string& config) {
    return std::ranges::count_if(
        split(config, ' '), [&](const auto& setting) { return std::ranges::count(usual, setting) == 0; });
  };
  Names nearest_first = supported;
  std::ranges::stable_sort(nearest_first, {}, distance);
  std::set<std::string> seen(usual.begin(), usual.end());
  std::vector<PlannedCase> all;
  for (const std::string& config : nearest_first) {
    Names hardships;
    for (const std::string& setting : split(config, ' ')) {
      if (seen.insert(setting).second) hardships.push_back(cases::configuration_hardship(setting));
    }
    if (hardships.empty()) continue;
    PlannedCase& entry = all.emplace_back(planned(tested, parse(request.kernel, request.name)));
    entry.config = config;
    entry.hardships = hardships;
  }
  return all;
}

std::vector<PlannedCase> Catalogue::vary(const VaryRequest& request) const {
  const loader::Kernel& tested = kernel(request.kernel);
  const cases::Case parent = parse(request.kernel, request.name);
  std::vector<cases::Case> near;
  if (request.how == Variation::kHardened) near = cases::hardened(cases::describe(parent, &tested));
  if (request.how == Variation::kOtherOptions) near = cases::with_each_option(parent);
  if (request.how == Variation::kRandom)
    near = cases::changed_at_random(parent, request.constants, request.key);
  if (request.how == Variation::kBlended)
    near = cases::blended(parent, parse(request.kernel, request.donor), request.constants);
  for (const cases::SteeringGoal goal : request.goals)
    std::ranges::move(cases::steered(parent, goal, request.constants), std::back_inserter(near));

  std::vector<PlannedCase> all;
  std::set<std::string> names = {request.name};
  for (const cases::Case& c : near) {
    const std::optional<cases::Case> allowed = cases::nearest_allowed(tested, c);
    if (!allowed || !names.insert(allowed->name()).second) continue;
    // Its name alone must replay it, and that is read without the types that the kernel asks for.
    const std::optional<cases::Problem> plain = cases::try_describe(*allowed);
    if (plain && plain->source.name() == allowed->name()) all.push_back(planned(tested, *allowed));
  }
  return all;
}

}  // namespace kg::worker
