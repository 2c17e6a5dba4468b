#include "job/request.hpp"

#include <algorithm>

#include "compile/archs.hpp"
#include "loader/locations.hpp"

namespace kg::job {
namespace {

PluginChoice bundled_choice(Backend backend) {
  const fs::path path = loader::bundled_plugin(backend);
  return {
      .path = path, .bundled = true, .twin = backend == Backend::kCuda ? emulator_twin(path) : fs::path()};
}

std::vector<PluginChoice> choices_for(const std::string& word) {
  const std::optional<Backend> backend = parse_backend(word);
  if (backend != Backend::kEmu) return {backend ? bundled_choice(*backend) : PluginChoice{.path = word}};
  std::vector both = {bundled_choice(Backend::kHip).on_emulator(),
                      bundled_choice(Backend::kCuda).on_emulator()};
  // A build may have either vendor's kernels. With neither, one choice stays to say so.
  std::erase_if(both, [](const PluginChoice& choice) { return !fs::exists(choice.path); });
  return both.empty() ? std::vector{bundled_choice(Backend::kHip).on_emulator()} : both;
}

}  // namespace

PluginChoice PluginChoice::on_emulator() const {
  PluginChoice choice = *this;
  choice.emulated = true;
  if (!twin.empty()) choice.path = twin;
  return choice;
}

std::vector<PluginChoice> choose_plugins(const std::vector<std::string>& words) {
  std::vector<PluginChoice> choices;
  for (const std::string& word : words.empty() ? backend_names() : words) {
    for (PluginChoice choice : choices_for(word)) {
      const auto is_same = [&](const PluginChoice& other) {
        return other.path == choice.path && other.emulated == choice.emulated;
      };
      choice.name = word;
      choice.named = !words.empty();
      choice.replay = {"--plugin", word};
      if (std::ranges::none_of(choices, is_same)) choices.push_back(choice);
    }
  }
  return choices;
}

void narrow_bundled_emulation(std::vector<PluginChoice>& choices, EmulationDefault when,
                              const std::vector<std::string>& archs) {
  compile::Archs named;
  for (const std::string& list : archs) named.add(list, "--arch");
  for (PluginChoice& choice : choices) {
    if (!choice.bundled || !choice.emulated) continue;
    const Backend backend = choice.twin.empty() ? Backend::kHip : Backend::kCuda;
    for (const Backend vendor : {Backend::kHip, Backend::kCuda})
      std::ranges::transform(named.of(vendor), std::back_inserter(choice.emulated_archs), arch_that_emulates);
    if (choice.named) continue;
    if (named.empty()) choice.emulated_archs = default_emulated_archs(backend);
    choice.only_without_gpu = when == EmulationDefault::kWithoutCard;
    choice.only_without_nvidia_gpu = backend == Backend::kCuda;
  }
  std::erase_if(choices, [&](const PluginChoice& choice) {
    return when == EmulationDefault::kNever && choice.bundled && choice.emulated && !choice.named;
  });
}

}  // namespace kg::job
