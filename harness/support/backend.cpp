#include "support/backend.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace kg {

std::string to_text(Backend backend) {
  constexpr std::array<const char*, kBackends.size()> kNames = {"cuda", "hip", "sim", "emu", "cpu"};
  return kNames.at(static_cast<std::size_t>(backend));
}

std::optional<Backend> parse_backend(std::string_view text) {
  for (const Backend backend : kBackends) {
    if (text == to_text(backend)) return backend;
  }
  return std::nullopt;
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  names.reserve(kBackends.size());
  for (const Backend backend : kBackends) names.push_back(to_text(backend));
  return names;
}

std::string backend_choices() {
  std::vector<std::string> names = backend_names();
  names.pop_back();
  return join(names, ", ") + " or " + to_text(kBackends.back());
}

std::vector<Backend> parse_backends(const std::vector<std::string>& words) {
  std::vector<Backend> backends;
  for (const std::string& word : words) {
    const std::optional<Backend> backend = parse_backend(word);
    if (!backend) {
      throw bad_input("'{}' is not a backend: {}{}", printable(word), backend_choices(),
                      suggestion(word, backend_names()));
    }
    backends.push_back(*backend);
  }
  return backends;
}

}  // namespace kg
