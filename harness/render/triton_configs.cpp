#include "render/triton_configs.hpp"

#include <nlohmann/json.hpp>

#include "support/json.hpp"
#include "support/text.hpp"

namespace kg::render {
namespace {

constexpr std::string_view kModuleOpening =
    R"py("""Configurations chosen by 'kernelgate tune'. Generated: tune again rather than edit.

@triton.autotune(configs=configs("rms_norm"), key=["cols"])
"""

import triton

# The arch, op, variant and case of each choice, and its values. Each passed every case of its kernel.
CHOICES = [
)py";

constexpr std::string_view kModuleClosing = R"py(]
LAUNCH_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


def configs(op, variant=None, *, kernel=None, arch=None):
    """The choices for an op on `arch`, which is by default the current GPU's; or on all archs if it has none.

    If the op launches several autotuned functions, `kernel` names one.
    """
    if arch is None:
        target = triton.runtime.driver.active.get_current_target()
        arch = f"sm_{target.arch}" if target.backend == "cuda" else target.arch
    rows = [row for row in CHOICES if row[1] == op and variant in (None, row[2])]
    prefix = f"{kernel}." if kernel else ""
    found = []
    for *_, values in [row for row in rows if row[0].split(":")[0] == arch] or rows:
        own = {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}
        own = {name: value for name, value in own.items() if "." not in name}
        if own and own not in found:
            found.append(own)
    if not found:
        raise KeyError(f"no configuration was chosen for {prefix}{op}")
    return [
        triton.Config(
            {name: value for name, value in values.items() if name not in LAUNCH_OPTIONS},
            **{name: value for name, value in values.items() if name in LAUNCH_OPTIONS},
        )
        for values in found
    ]
)py";

}  // namespace

std::string triton_configs(const std::vector<job::CheckedChoice>& choices) {
  std::string entries;
  for (const auto& [row, reach] : choices) {
    if (reach != job::ShapesServed::kAnyShape || row.config.empty()) continue;
    Json values = Json::object();
    for (const std::string& word : split(row.config, ' '))
      values[word.substr(0, word.find('='))] = parse_integer(word.substr(word.find('=') + 1)).value_or(0);
    // JSON's lists, texts and whole numbers are Python's too.
    const results::Common& of = row.common;
    entries +=
        fmt::format("    {},\n", trim(json_text(Json{of.arch, of.op, of.variant, of.case_name, values}, -1)));
  }
  return fmt::format("{}{}{}", kModuleOpening, entries, kModuleClosing);
}

}  // namespace kg::render
