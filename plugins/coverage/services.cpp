#include "coverage/services.hpp"

#include <map>

#include "binary/format_error.hpp"
#include "coverage/host_code.hpp"
#include "device/traced_program.hpp"

namespace kg::coverage {
namespace {

/// By path. Null for a plugin that cannot be followed.
std::map<std::string, std::unique_ptr<HostCode>>& plugins() {
  static auto* all = new std::map<std::string, std::unique_ptr<HostCode>>;
  return *all;
}

void add_plugin(const char* path) try {
  const auto [entry, is_new] = plugins().try_emplace(path);
  if (is_new) entry->second = HostCode::of_plugin(path);
} catch (const binary::FormatError&) {
  return;  // Its file has been stripped or replaced, so its launchers have no lines to count.
}

void take(const kg_coverage_sink* sink) {
  for (const auto& [path, code] : plugins()) {
    if (code != nullptr) code->report(*sink);
  }
  device::TracedProgram::report_all(*sink);
}

}  // namespace

const kg_coverage_services& services() {
  static const kg_coverage_services table{sizeof table, 0, add_plugin, take};
  return table;
}

}  // namespace kg::coverage
