#include "job/settings.hpp"

#include <algorithm>

#include "loader/locations.hpp"

namespace kg::job {

std::vector<PluginChoice> choose_plugins(const std::vector<std::string>& words) {
  const std::vector<std::string> backends(loader::kBackends.begin(), loader::kBackends.end());
  std::vector<PluginChoice> choices;
  for (const std::string& word : words.empty() ? backends : words) {
    const bool bundled = std::count(backends.begin(), backends.end(), word) > 0;
    const fs::path path = bundled ? loader::bundled_plugin(word) : fs::path(word);
    if (std::any_of(choices.begin(), choices.end(), [&](const PluginChoice& c) { return c.path == path; }))
      continue;
    choices.push_back({word, path, !words.empty(), bundled, {"--plugin", word}});
  }
  return choices;
}

}  // namespace kg::job
