#include "inspect/output.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "support/json.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace kg::inspect {
namespace {

struct Field {
  const char* key;
  const char* heading;
  std::optional<std::int64_t> value;
};

std::array<Field, 7> fields(const Resources& resources) {
  return {{{"wave_size", "wave", resources.wave_size},
           {"registers", "registers", resources.registers},
           {"scalar_registers", "sgprs", resources.scalar_registers},
           {"shared_bytes", "shared B", resources.shared_bytes},
           {"scratch_bytes", "scratch B", resources.scratch_bytes},
           {"spills", "spills", resources.spills},
           {"scalar_spills", "sgpr spills", resources.scalar_spills}}};
}

std::string cell(const Field& field) { return field.value ? std::to_string(*field.value) : "-"; }

struct Name {
  const char* key;
  const char* label;
};

Name name_of(Change::Kind kind) {
  constexpr Name kNames[] = {{"lost_arch", "LOST ARCH"},
                             {"new_spill", "NEW SPILL"},
                             {"changed", "changed"},
                             {"added", "added"},
                             {"removed", "removed"}};
  return kNames[static_cast<int>(kind)];
}

std::string describe(const Change& change) {
  if (!change.head) return "";
  std::vector<std::string> parts;
  const auto head = fields(*change.head);
  const auto base = fields(change.base.value_or(Resources()));
  for (std::size_t index = 0; index < head.size(); ++index) {
    if (change.base && base[index].value != head[index].value) {
      parts.push_back(fmt::format("{} {} -> {}", head[index].heading, cell(base[index]), cell(head[index])));
    } else if (!change.base && head[index].value.value_or(0) != 0) {
      parts.push_back(fmt::format("{} {}", head[index].heading, cell(head[index])));
    }
  }
  return join(parts, ", ");
}

Json to_json(const std::optional<Resources>& resources) {
  if (!resources) return nullptr;
  Json object;
  for (const Field& field : fields(*resources)) object[field.key] = field.value ? Json(*field.value) : Json();
  return object;
}

}  // namespace

std::string kernel_table(const GpuCode& code) {
  // The name comes last, because a template's can run to hundreds of characters.
  std::vector<std::string> headings = {"arch"};
  for (const Field& field : fields({})) headings.push_back(fmt::format(">{}", field.heading));
  headings.emplace_back("kernel");
  Table table(headings);
  for (const Kernel& kernel : code.kernels) {
    std::vector<std::string> cells = {kernel.arch};
    for (const Field& field : fields(kernel.resources)) cells.push_back(cell(field));
    cells.push_back(short_name(kernel.name));
    table.add(cells);
  }
  return table.text();
}

std::string arch_table(const GpuCode& code) {
  Table table({"arch", ">kernels", ">spilling", ">with scratch", ">most registers"});
  for (const std::string& arch : code.archs) {
    std::int64_t kernels = 0, spilling = 0, with_scratch = 0, registers = 0;
    for (const Kernel& kernel : code.kernels) {
      if (kernel.arch != arch) continue;
      ++kernels;
      spilling += may_spill(kernel.resources);
      with_scratch += kernel.resources.scratch_bytes > 0;
      registers = std::max(registers, kernel.resources.registers);
    }
    if (arch.starts_with("compute_")) {
      table.add({arch, "PTX", "-", "-", "-"});
    } else {
      using std::to_string;
      table.add(
          {arch, to_string(kernels), to_string(spilling), to_string(with_scratch), to_string(registers)});
    }
  }
  return table.text();
}

std::string change_lines(const std::vector<Change>& changes) {
  std::string text;
  for (const Change& change : changes) {
    const std::string subject = change.kernel.empty() ? "every kernel" : short_name(change.kernel);
    const std::string detail = describe(change);
    text += printable(fmt::format("{:<10} {} on {}{}{}", name_of(change.kind).label, subject, change.arch,
                                  detail.empty() ? "" : ": ", detail));
    text += '\n';
  }
  return text;
}

std::string json_document(const GpuCode& code, const std::vector<Change>& changes,
                          const std::string& verdict) {
  Json document = {
      {"verdict", verdict}, {"archs", code.archs}, {"kernels", Json::array()}, {"changes", Json::array()}};
  for (const Kernel& kernel : code.kernels) {
    Json row = {{"kernel", short_name(kernel.name)}, {"signature", kernel.name}, {"arch", kernel.arch}};
    row.update(to_json(kernel.resources));
    document["kernels"].push_back(std::move(row));
  }
  for (const Change& change : changes) {
    document["changes"].push_back({{"change", name_of(change.kind).key},
                                   {"kernel", short_name(change.kernel)},
                                   {"signature", change.kernel},
                                   {"arch", change.arch},
                                   {"base", to_json(change.base)},
                                   {"head", to_json(change.head)}});
  }
  return json_text(document);
}

}  // namespace kg::inspect
