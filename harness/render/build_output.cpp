#include "render/build_output.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inspect/gpu_code.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "support/text_table.hpp"
#include "table/encoding.hpp"

namespace kg::render {
namespace {

constexpr std::size_t kMostErrorsShown = 10;

const char* status_name(compile::BuildStatus status) {
  constexpr const char* kNames[] = {"planned", "built", "compiled_only", "failed", "skipped"};
  return kNames[static_cast<int>(status)];
}

std::vector<compile::Words> commands_of(const compile::Recipe& recipe) {
  std::vector<compile::Words> commands;
  compile::Words objects;
  for (const compile::Unit& unit : recipe.units) {
    commands.push_back(unit.command());
    objects.push_back(commands.back().back());
  }
  if (!recipe.library.empty()) commands.push_back(recipe.link_command(objects));
  return commands;
}

std::pair<std::string, std::int64_t> file_and_line(const std::string& where) {
  const std::size_t colon = where.rfind(':');
  return {where.substr(0, colon), parse_integer(where.substr(colon + 1)).value_or(0)};
}

template <class Placed>
std::vector<Placed> by_place(std::vector<Placed> all) {
  std::ranges::stable_sort(all, {}, [](const Placed& item) { return file_and_line(item.where); });
  return all;
}

std::string remark_lines(const translate::Remark& remark) {
  if (remark.where.empty()) return fmt::format("  {}\n", printable(remark.what));
  std::string text = fmt::format("  {}: {}\n", printable(compile::shown(remark.where)),
                                 printable(table::shortened(remark.what, 400)));
  const auto [file, line] = file_and_line(remark.where);
  if (std::error_code ignored; fs::is_regular_file(file, ignored)) {
    const compile::Words lines = split(read_file(file), '\n');
    if (line > 0 && line <= std::ssize(lines))
      text += fmt::format("      {}\n", printable(trim(lines[line - 1]).substr(0, 200)));
  }
  return text;
}

struct BuiltKernel {
  std::string name, where;
  std::size_t instances = 0;  ///< On the arch that has the most; 0 if no GPU compiler made any.
};

std::vector<BuiltKernel> kernels_of(const compile::Build& build) {
  std::set<compile::FoundKernel> found;
  inspect::GpuCode code;
  for (const compile::Product& product : build.products) {
    found.insert(product.plan.kernels.begin(), product.plan.kernels.end());
    if (product.target.vendor == translate::Vendor::kNone || product.target.simulated()) continue;
    for (const fs::path& object : product.objects) inspect::read_gpu_code(object, code);
  }
  std::map<std::string, std::map<std::string, std::size_t>> counts;
  for (const inspect::CompiledKernel& kernel : code.kernels) {
    std::string name = inspect::short_name(kernel.name);
    name.erase(std::min(name.find('<'), name.size()));
    ++counts[name.substr(name.rfind(':') + 1)][kernel.arch];
  }
  std::vector<BuiltKernel> kernels;
  kernels.reserve(found.size());
  for (const compile::FoundKernel& kernel : found) kernels.push_back({kernel.name, kernel.where});
  kernels = by_place(kernels);
  for (const auto& entry : counts) {
    // One that a macro or a library defines has no line of the user's.
    auto kernel = std::ranges::find(kernels, entry.first, &BuiltKernel::name);
    if (kernel == kernels.end()) kernel = kernels.insert(kernel, {entry.first});
    for (const auto& arch : entry.second) kernel->instances = std::max(kernel->instances, arch.second);
  }
  return kernels;
}

Json remarks_json(const std::vector<translate::Remark>& remarks) {
  Json list = Json::array();
  for (const translate::Remark& remark : remarks)
    list.push_back({{"where", remark.where}, {"what", remark.what}});
  return list;
}

std::vector<translate::Remark> rejected_lines(const compile::Build& build) {
  const std::set<translate::Remark> lines = build.rejected();
  return by_place<translate::Remark>({lines.begin(), lines.end()});
}

}  // namespace

std::string command_lines(const compile::Build& build) {
  std::string text;
  for (const compile::Product& product : build.products) {
    text += fmt::format("# {}{}\n", product.title(),
                        product.reason.empty() ? "" : ": skipped, since " + product.reason);
    for (const compile::Words& command : commands_of(product.plan.recipe)) text += shell_line(command) + '\n';
  }
  return text;
}

std::string product_table(const compile::Build& build) {
  TextTable table({"backend", "archs", "result", "library"});
  for (const compile::Product& product : build.products) {
    std::string result = status_name(product.status);
    std::ranges::replace(result, '_', ' ');
    if (product.status == compile::BuildStatus::kBuilt && !product.fresh) result = "up to date";
    if (product.plan.translated && product.status != compile::BuildStatus::kSkipped)
      result += ", as translated";
    table.add({product.is_suite() ? "suites" : product.target.title(), join(product.target.archs, " "),
               result, compile::shown(product.library)});
  }
  return table.text();
}

std::string findings(const compile::Build& build) {
  std::string text;
  std::set<std::vector<translate::Remark>> told;
  std::set<std::string> undefined;
  for (const compile::Product& product : build.products) {
    undefined.insert(product.undefined.begin(), product.undefined.end());
    if (product.status == compile::BuildStatus::kSkipped)
      text += fmt::format("SKIPPED {}: {}\n", product.title(), printable(product.reason));
    if (product.status != compile::BuildStatus::kFailed) continue;
    const bool again = !told.insert(product.errors).second;
    text +=
        fmt::format("FAIL {}: does not compile{}{}\n", product.title(),
                    product.plan.translated ? " as translated" : "", again ? ", for the same reasons" : "");
    if (again) continue;
    for (std::size_t i = 0; i < std::min(product.errors.size(), kMostErrorsShown); ++i)
      text += remark_lines(product.errors[i]);
    if (product.errors.size() > kMostErrorsShown)
      text += fmt::format("  and {} more\n", product.errors.size() - kMostErrorsShown);
    if (!product.log.empty())
      text += fmt::format("  all that the compiler said: {}\n", printable(product.log.string()));
  }
  if (const std::vector<translate::Remark> lines = rejected_lines(build); !lines.empty()) {
    text += fmt::format("The AMD results are as translated. ROCm would reject {}:\n",
                        counted(std::ssize(lines), "line"));
    for (const translate::Remark& line : lines)
      text += fmt::format("  {}: {}\n", printable(compile::shown(line.where)), line.what);
  }
  for (const std::string& function : undefined) {
    text += fmt::format("note: no source defines {}; a case that calls it fails\n", function);
  }
  return text;
}

std::string kernel_table(const compile::Build& build) {
  TextTable table({"kernel", "defined at", ">instances"});
  for (const BuiltKernel& kernel : kernels_of(build)) {
    table.add({kernel.name, compile::shown(kernel.where),
               kernel.instances > 0 ? std::to_string(kernel.instances) : ""});
  }
  return table.empty() ? "No kernel was found.\n" : table.text();
}

std::string json_document(const compile::Build& build) {
  const Exit code = build.exit();
  Json document = {{"verdict", code == Exit::kPassed   ? "pass"
                               : code == Exit::kFailed ? "fail"
                                                       : "inconclusive"},
                   {"plugins", Json::array()},
                   {"suites", Json::array()}};
  for (const compile::Product& product : build.products) {
    if (product.is_suite() && product.status == compile::BuildStatus::kBuilt) {
      document["suites"].push_back(product.library.string());
      continue;
    }
    document["plugins"].push_back({{"backend", product.target.backend_name()},
                                   {"branch", product.target.branch},
                                   {"archs", product.target.archs},
                                   {"status", status_name(product.status)},
                                   {"path", product.library.string()},
                                   {"cached", !product.fresh && !product.objects.empty()},
                                   {"translated", product.plan.translated},
                                   {"reason", product.reason},
                                   {"errors", remarks_json(product.errors)},
                                   {"commands", commands_of(product.plan.recipe)}});
  }
  document["rejected"] = remarks_json(rejected_lines(build));
  document["kernels"] = Json::array();
  for (const BuiltKernel& kernel : kernels_of(build)) {
    document["kernels"].push_back(
        {{"name", kernel.name}, {"where", kernel.where}, {"instances", kernel.instances}});
  }
  return json_text(document);
}

}  // namespace kg::render
