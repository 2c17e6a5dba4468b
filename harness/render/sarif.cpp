#include "render/sarif.hpp"

#include <nlohmann/json.hpp>

#include <cctype>
#include <set>

#include "support/json.hpp"

namespace kg::render {
namespace {

std::string as_uri(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/._-~").find(c) != std::string_view::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// Brackets would make a link.
std::string as_plain_message(std::string_view text) {
  std::string plain;
  for (const char c : text) plain += c == '[' || c == ']' ? std::string{'\\', c} : std::string(1, c);
  return plain;
}

}  // namespace

std::string to_sarif(const std::vector<gate::Annotation>& annotations) {
  Json results = Json::array(), rules = Json::array();
  std::set<std::string> rule_names;
  for (const gate::Annotation& one : std::set(annotations.begin(), annotations.end())) {
    if (rule_names.insert(one.rule).second) rules.push_back({{"id", one.rule}});
    Json place;
    place["physicalLocation"]["artifactLocation"]["uri"] = as_uri(one.file);
    place["physicalLocation"]["region"]["startLine"] = std::max(one.line, 1);
    results.push_back({{"ruleId", one.rule},
                       {"level", one.is_error ? "error" : "warning"},
                       {"message", {{"text", as_plain_message(one.message)}}},
                       {"locations", Json::array({place})}});
  }
  Json run;
  run["tool"]["driver"] = {{"name", "kernelgate"}, {"rules", rules}};
  run["results"] = results;
  return json_text({{"version", "2.1.0"}, {"runs", Json::array({run})}});
}

}  // namespace kg::render
