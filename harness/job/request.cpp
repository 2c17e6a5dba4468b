#include "job/request.hpp"

#include <algorithm>

#include "compile/archs.hpp"
#include "loader/locations.hpp"

namespace kg::job {

std::vector<PluginChoice> choose_plugins(const std::vector<std::string>& words) {
  std::vector<PluginChoice> choices;
  for (const std::string& word : words.empty() ? backend_names() : words) {
    const std::optional<Backend> bundled = parse_backend(word);
    const bool emulated = bundled == Backend::kEmu;
    const fs::path path =
        bundled ? loader::bundled_plugin(emulated ? Backend::kHip : *bundled) : fs::path(word);
    const auto is_same = [&](const PluginChoice& other) {
      return other.path == path && other.emulated == emulated;
    };
    if (std::ranges::any_of(choices, is_same)) continue;
    choices.push_back({word, path, !words.empty(), bundled.has_value(), {"--plugin", word}});
    choices.back().emulated = emulated;
  }
  return choices;
}

void narrow_bundled_emulation(std::vector<PluginChoice>& choices, EmulationDefault when,
                              const std::vector<std::string>& archs) {
  const auto choice =
      std::ranges::find_if(choices, [](const PluginChoice& one) { return one.bundled && one.emulated; });
  if (choice == choices.end()) return;
  compile::Archs named;
  for (const std::string& list : archs) named.add(list, "--arch");
  choice->emulated_archs = named.hip;
  if (choice->named) return;
  if (named.hip.empty()) choice->emulated_archs = default_emulated_archs();
  choice->only_without_gpu = when == EmulationDefault::kWithoutCard;
  if (when == EmulationDefault::kNever) choices.erase(choice);
}

}  // namespace kg::job
