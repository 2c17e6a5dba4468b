#include "config/config.hpp"

#include <algorithm>

#include "config/section.hpp"
#include "support/text.hpp"

namespace kg::config {
namespace {

fs::path resolved(const fs::path& folder, const std::string& path) {
  return path.empty() ? fs::path() : (folder / path).lexically_normal();
}

std::vector<fs::path> paths(const Section& section, std::string_view key, const fs::path& folder) {
  std::vector<fs::path> all;
  for (const std::string& path : section.texts(key)) {
    if (path.empty()) throw section.error(key, "holds an empty path");
    all.push_back(resolved(folder, path));
  }
  return all;
}

/// The backends that a pattern names. It is an error if there is none.
std::vector<Backend> matching_backends(const Section& section, std::string_view key,
                                       const std::string& pattern) {
  std::vector<Backend> matching(kBackends.begin(), kBackends.end());
  std::erase_if(matching, [&](Backend backend) { return !glob_match(pattern, to_text(backend)); });
  if (!matching.empty()) return matching;
  throw section.error(key, fmt::format("is '{}', not {}{}", pattern, backend_choices(),
                                       suggestion(pattern, backend_names())));
}

Compilation read_compilation(const Section& section, const fs::path& folder) {
  return {paths(section, "sources", folder), paths(section, "includes", folder), section.texts("defines"),
          section.texts("flags"), section.texts("archs")};
}

TvmFunction read_tvm_function(const Section& section, const fs::path& folder) {
  section.allow({"module", "function", "op", "variant", "backend", "arguments", "only", "settled",
                 "contiguous", "aligned", "capturable"});
  const std::string function = section.required_text("function");
  if (!section.has("arguments")) throw section.error("arguments", "is required");
  std::optional<Backend> backend;
  if (section.has("backend"))
    backend = matching_backends(section, "backend", section.text("backend")).front();
  return {resolved(folder, section.required_text("module")),
          function,
          section.text("op", function),
          section.text("variant", "tvm_ffi"),
          backend,
          section.texts("arguments"),
          section.texts("only"),
          section.texts("settled"),
          section.flag("contiguous").value_or(false),
          section.flag("capturable").value_or(false),
          static_cast<int>(section.number("aligned", 1, 256).value_or(0)),
          section.where()};
}

Level read_level(const Section& section, Level otherwise) {
  if (!section.has("level")) return otherwise;
  const Level level = parse_level(section.text("level"));
  if (!is_check_level(level)) throw section.error("level", "must be quick, full or huge");
  return level;
}

Schedule read_schedule(const Section& section) {
  section.allow({"device", "arch", "backend", "level", "every_days"});
  const std::optional<double> days = section.number("every_days", 1, 36500);
  if (!days) throw section.error("every_days", "is required");
  return {section.text("device", "*"), section.text("arch", "*"), section.text("backend", "*"),
          read_level(section, Level::kUnstated), *days};
}

GateSettings read_gate(const Section& section, const fs::path& folder) {
  section.allow({"floor_pct", "floors", "accepted", "required_archs", "head_level", "max_age_days",
                 "card_spread_pct", "cost_pct", "cost_archs", "schedules"});
  GateSettings gate;
  gate.floor_pct = section.number("floor_pct", 0, 1000);
  for (const Section& floor : section.tables("floors")) {
    floor.allow({"match", "floor_pct"});
    const std::optional<double> percent = floor.number("floor_pct", 0, 1000);
    if (!percent) throw floor.error("floor_pct", "is required");
    std::string match = floor.required_text("match");
    if (match.find_first_of("/*") == std::string::npos) match += "/*";
    gate.floors.push_back({match, *percent});
  }
  gate.accepted = resolved(folder, section.text("accepted"));
  gate.required_archs = section.texts("required_archs");
  gate.head_level = parse_level(section.text("head_level"));
  if (section.has("head_level") && gate.head_level != Level::kNone && !is_check_level(gate.head_level))
    throw section.error("head_level", "must be none, quick, full or huge");
  gate.max_age_days = section.number("max_age_days", 0, 36500).value_or(gate.max_age_days);
  gate.card_spread_pct = section.number("card_spread_pct", 0, 100).value_or(gate.card_spread_pct);
  gate.cost_pct = section.number("cost_pct", 0, 1000).value_or(gate.cost_pct);
  gate.cost_archs = section.texts("cost_archs");
  for (const Section& schedule : section.tables("schedules"))
    gate.schedules.push_back(read_schedule(schedule));
  return gate;
}

/// Before any other key is looked at, since a later format's keys would read as misspelt.
Section load_top(const fs::path& file) {
  Section top = Section::load(file);
  const double format = top.number("format", 1, 1000).value_or(kFormat);
  if (format == kFormat) return top;
  throw top.error("format",
                  fmt::format("is {}, and this kernelgate reads {}; use a later release", format, kFormat));
}

Excuse read_excuse(const Section& entry) {
  Excuse excuse{entry.required_text("op"),
                entry.text("case", "*"),
                entry.text("backend", "*"),
                entry.text("arch", "*"),
                entry.text("variant", "*"),
                entry.required_text("reason"),
                entry.where()};
  matching_backends(entry, "backend", excuse.backend);
  return excuse;
}

Waiver read_waiver(const Section& entry) {
  entry.allow({"kind", "kernel", "reason"});
  Waiver waiver{entry.required_text("kind"), entry.required_text("kernel"), entry.required_text("reason")};
  const std::vector<std::string> kinds = {"race",    "uninitialised", "bounds", "mask",
                                          "barrier", "wait",          "hazard", "difference"};
  if (std::ranges::count(kinds, waiver.kind) == 0)
    throw entry.error("kind", "must be one of " + join(kinds, ", "));
  if (waiver.kernel.find('\n') != std::string::npos) throw entry.error("kernel", "must be one line");
  return waiver;
}

std::vector<KnownFailure> read_known_failures(const Section& top) {
  std::vector<KnownFailure> all;
  for (const Section& entry : top.tables("known_failure")) {
    entry.allow({"op", "case", "backend", "arch", "variant", "level", "check", "reason"});
    all.push_back({read_excuse(entry), read_level(entry, Level::kQuick), entry.texts("check")});
  }
  return all;
}

}  // namespace

std::string_view without_branch(std::string_view variant) { return variant.substr(0, variant.find('@')); }

bool variant_matches(std::string_view pattern, std::string_view variant) {
  return glob_match(pattern, variant) || glob_match(pattern, without_branch(variant));
}

bool Excuse::matches(const results::Series& series) const {
  return glob_match(op, series.op) && glob_match(case_name, series.case_name) &&
         glob_match(backend, series.backend) && glob_match(arch, series.arch) &&
         variant_matches(variant, series.variant);
}

std::string Excuse::scope() const {
  std::vector<std::string> narrowing = {backend, arch, variant};
  std::erase(narrowing, "*");
  return fmt::format("{}/{}{}{}", op, case_name, narrowing.empty() ? "" : " on ", join(narrowing, " "));
}

std::string Excuse::text() const { return fmt::format("{} ({})", scope(), reason); }

bool KnownFailure::excuses(results::Status status, std::string_view check) const {
  if (checks.empty()) return status == results::Status::kFail;
  return std::ranges::any_of(checks, [&](const std::string& pattern) { return glob_match(pattern, check); });
}

Config load(const fs::path& file) {
  const Section top = load_top(file);
  std::vector<std::string> top_keys = backend_names();
  top_keys.insert(top_keys.end(), {"format", "sources", "includes", "defines", "flags", "archs", "backends",
                                   "translate", "tvm_ffi", "shapes", "cases", "known_failure",
                                   "known_failures", "exempt", "waive", "gate"});
  top.allow(top_keys);
  Config config;
  config.file = fs::absolute(file).lexically_normal();
  const fs::path folder = config.file.parent_path();

  config.common = read_compilation(top, folder);
  for (const Backend backend : kBackends) {
    if (!top.has(to_text(backend))) continue;
    if (backend == Backend::kEmu)
      throw top.error("emu", "takes no settings: the emulator runs what is compiled under [cuda] and [hip]");
    const Section section = top.table(to_text(backend));
    std::vector<std::string> keys = {"sources", "includes", "defines", "flags"};
    if (is_gpu(backend)) keys.emplace_back("archs");
    section.allow(keys);
    config.per_backend[backend] = read_compilation(section, folder);
  }
  for (const std::string& name : top.texts("backends")) {
    std::ranges::copy(matching_backends(top, "backends", name), std::back_inserter(config.backends));
  }
  config.translate = top.flag("translate").value_or(true);
  for (const Section& entry : top.tables("tvm_ffi")) {
    config.tvm_functions.push_back(read_tvm_function(entry, folder));
  }

  for (const Section& entry : top.tables("shapes")) {
    entry.allow({"op", "file", "replace"});
    config.shapes.push_back({entry.required_text("op"), resolved(folder, entry.required_text("file")),
                             entry.flag("replace").value_or(false)});
  }
  config.kept_cases = paths(top, "cases", folder);
  config.known_failures = read_known_failures(top);
  config.known_failure_files = paths(top, "known_failures", folder);
  for (const fs::path& other : config.known_failure_files) {
    const std::vector<KnownFailure> more = load_known_failures(other);
    config.known_failures.insert(config.known_failures.end(), more.begin(), more.end());
  }
  for (const Section& entry : top.tables("exempt")) {
    entry.allow({"op", "case", "backend", "arch", "variant", "reason"});
    config.exemptions.push_back({read_excuse(entry)});
  }
  std::ranges::transform(top.tables("waive"), std::back_inserter(config.waivers), read_waiver);
  config.gate = read_gate(top.table("gate"), folder);
  return config;
}

fs::path find(const fs::path& place) {
  std::error_code ignored;
  const fs::path file = (fs::is_directory(place, ignored) ? place : place.parent_path()) / kFileName;
  // A dangling link counts, so that loading it says what is wrong.
  return fs::exists(fs::symlink_status(file, ignored)) ? file.lexically_normal() : fs::path();
}

Config load_for(const fs::path& given, const fs::path& place) {
  const fs::path file = given.empty() ? find(place) : given;
  return file.empty() ? Config() : load(file);
}

std::vector<KnownFailure> load_known_failures(const fs::path& file) {
  const Section top = load_top(file);
  top.allow({"format", "known_failure"});
  return read_known_failures(top);
}

}  // namespace kg::config
