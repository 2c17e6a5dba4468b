#include "build/recipe.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace kg::build {
namespace {

constexpr std::string_view kFormat = "kernelgate recipe 1";

/// Each text is its length, a colon and its bytes, since sources need not be UTF-8.
struct Writer {
  std::string bytes;

  void operator()(std::string_view text) {
    bytes.append(std::to_string(text.size())).append(":").append(text);
  }
  void operator()(const std::vector<std::string>& list) {
    (*this)(std::to_string(list.size()));
    for (const std::string& text : list) (*this)(text);
  }
  void operator()(const std::map<std::string, std::string>& map) {
    (*this)(std::to_string(map.size()));
    for (const auto& [name, text] : map) {
      (*this)(name);
      (*this)(text);
    }
  }
};

struct Reader {
  std::string_view rest;

  std::string text() {
    const std::size_t colon = rest.find(':');
    const auto length = static_cast<std::size_t>(parse_integer(rest.substr(0, colon)).value_or(-1));
    if (colon == std::string_view::npos || length >= rest.size() - colon) {
      throw bad_input("the plugin's recipe is damaged; build the plugin again");
    }
    std::string value(rest.substr(colon + 1, length));
    rest.remove_prefix(colon + 1 + length);
    return value;
  }
  std::int64_t count() { return parse_integer(text()).value_or(0); }
  void operator()(std::string& value) { value = text(); }
  void operator()(std::vector<std::string>& list) {
    for (std::int64_t left = count(); left > 0; --left) list.push_back(text());
  }
  void operator()(std::map<std::string, std::string>& map) {
    for (std::int64_t left = count(); left > 0; --left) (*this)(map[text()]);
  }
};

template <class SomeUnit, class Archive>
void transfer(SomeUnit& unit, Archive& archive) {
  archive(unit.source);
  archive(unit.identity);
  archive(unit.words);
  archive(unit.main);
  archive(unit.files);
  archive(unit.links);
}

}  // namespace

std::vector<std::string> Unit::command() const {
  std::vector<std::string> all = words;
  all.insert(all.end(), {"-MD", "-MF", main + ".d", "-c", main, "-o", main + ".o"});
  return all;
}

std::string Unit::key() const {
  Writer writer;
  transfer(*this, writer);
  return hash_text(writer.bytes);
}

std::vector<std::string> Recipe::link_command(const std::vector<std::string>& objects) const {
  std::vector<std::string> all = linker;
  all.insert(all.end(), objects.begin(), objects.end());
  all.insert(all.end(), libraries.begin(), libraries.end());
  all.insert(all.end(), {"-o", library});
  return all;
}

Recipe Recipe::instance(std::string_view definitions) const {
  Recipe changed = *this;
  changed.per_case = false;
  for (Unit& unit : changed.units) {
    std::string lines;
    for (const std::string& definition : split(definitions, '\n')) {
      const std::string name = definition.substr(0, definition.find('='));
      const auto mentions = [&](const auto& file) { return file.second.find(name) != std::string::npos; };
      if (!name.empty() && std::ranges::any_of(unit.files, mentions))
        lines += fmt::format("#undef {}\n{}", name, define_line(definition));
    }
    unit.files.at(unit.main).insert(0, lines);
  }
  return changed;
}

std::string Recipe::to_bytes() const {
  Writer writer;
  writer(kFormat);
  writer(library);
  writer(linker);
  writer(libraries);
  for (const Unit& unit : units) transfer(unit, writer);
  return writer.bytes;
}

Recipe Recipe::from_bytes(std::string_view bytes) {
  Reader reader{bytes};
  if (reader.text() != kFormat)
    throw bad_input("the plugin's recipe is from another release; build the plugin again");
  Recipe recipe;
  reader(recipe.library);
  reader(recipe.linker);
  reader(recipe.libraries);
  while (!reader.rest.empty()) transfer(recipe.units.emplace_back(), reader);
  return recipe;
}

fs::path recipe_path(const fs::path& library) { return fs::path(library) += ".recipe"; }

std::string define_line(std::string_view definition) {
  const std::size_t equals = definition.find('=');
  return fmt::format("#define {} {}\n", definition.substr(0, equals),
                     equals == std::string_view::npos ? "1" : definition.substr(equals + 1));
}

}  // namespace kg::build
