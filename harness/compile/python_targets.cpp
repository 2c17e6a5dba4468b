#include "compile/python_targets.hpp"

#include <algorithm>
#include <set>

#include "compile/gpu_targets.hpp"

namespace kg::compile {
namespace {

/// Those that --device names; else the declared ones that no card here runs; else one of each vendor.
std::set<std::string> archs_to_emulate(const Archs& declared, const Archs& cards,
                                       const BuildRequest& request) {
  std::set<std::string> archs;
  for (const std::string& word : request.devices) {
    if (is_emulated_name(word) && word.find_first_of("*?") == std::string::npos)
      archs.emplace(plain_arch(word));
  }
  if (!archs.empty()) return archs;
  for (const Backend backend : {Backend::kHip, Backend::kCuda}) {
    if (declared.empty() && cards.empty()) archs.insert(default_emulated_archs(backend).front());
    for (const std::string& arch : declared.of(backend)) {
      const auto runs_it = [&](const std::string& card) { return code_runs_on(arch, card); };
      if (std::ranges::none_of(cards.of(backend), runs_it)) archs.insert(arch_that_emulates(arch));
    }
  }
  return archs;
}

}  // namespace

std::vector<PythonTarget> choose_python_targets(const config::Config& config, const BuildRequest& request) {
  const std::vector<Backend>& named = named_backends(config, request);
  const auto is_named = [&](Backend backend) { return std::ranges::count(named, backend) > 0; };
  const bool asks_for_emulator =
      is_named(Backend::kEmu) || std::ranges::any_of(request.devices, is_emulated_name);
  const Archs cards = archs_of_devices(request.rocm_path);

  std::vector<PythonTarget> targets;
  for (const Backend backend : {Backend::kCuda, Backend::kHip, Backend::kCpu}) {
    const bool has_card = is_gpu(backend) && !cards.of(backend).empty();
    // kernelgate.toml names the backends that a project is for, whichever of them this machine has.
    const bool is_wanted = request.backends.empty() && is_gpu(backend)
                               ? has_card && (named.empty() || is_named(backend))
                               : is_named(backend);
    if (is_wanted && !names_only_emulated_devices(request)) targets.push_back({backend});
  }
  const bool may_emulate = request.backends.empty() && (named.empty() || std::ranges::any_of(named, is_gpu));
  if (request.only_to_time || !(asks_for_emulator || may_emulate)) return targets;
  for (const std::string& arch :
       archs_to_emulate(declared_archs(config, request), asks_for_emulator ? Archs() : cards, request)) {
    if (asks_for_emulator || named.empty() || is_named(backend_of_arch(arch)))
      targets.push_back({backend_of_arch(arch), arch});
  }
  return targets;
}

}  // namespace kg::compile
