#include "flows/port/state_files.hpp"

#include <algorithm>

#include "results/commit.hpp"
#include "results/provenance.hpp"
#include "results/store.hpp"
#include "support/text.hpp"
#include "table/table_reader.hpp"

namespace kg::flows {
namespace {

std::string state_in(table::TableReader& table) {
  using enum PortedKernel::State;
  const int column = table.column("state");
  for (const PortedKernel::State state : {kBlocked, kCompiles, kPasses, kFails}) {
    if (lower_case(table.text(column)) == to_text(state)) return std::string(to_text(state));
  }
  throw table.error(column, table.quoted(column) + " is not blocked, compiles, passes or fails");
}

}  // namespace

std::vector<fs::path> publish_states(const fs::path& out, const PortResults& port) {
  const std::string run = results::new_run_label(), date = results::current_date(),
                    commit = results::current_commit();
  std::map<std::string, std::string> texts;
  for (const PortedKernel& kernel : port.kernels) {
    std::vector<std::string> flags;
    flags.reserve(kernel.flags.size());
    for (const PortFlag& flag : kernel.flags)
      flags.push_back(fmt::format("{}: {}: {}", flag.kind, port.place(flag.remark.file, flag.remark.line),
                                  flag.remark.what));
    std::vector<std::string> cells = {std::to_string(results::kFormat),
                                      run,
                                      date,
                                      commit,
                                      port.shard,
                                      kernel.arch,
                                      kernel.name,
                                      port.path_of(kernel.file),
                                      std::to_string(kernel.line),
                                      std::string(to_text(kernel.state)),
                                      kernel.reason,
                                      join(flags, "\n")};
    std::ranges::transform(cells, cells.begin(), results::csv_cell);
    texts
        .try_emplace(kernel.arch, "format,run,date,commit,shard,arch,kernel,file,line,state,reason,flags\r\n")
        .first->second += join(cells, ",") + "\r\n";
  }
  std::vector<fs::path> files;
  for (const auto& [arch, text] : texts) {
    fs::path& file = files.emplace_back();
    do {
      file = out / results::arch_folder(arch) /
             fmt::format("{}{}.csv", results::kPortPrefix, results::new_run_label());
    } while (!results::publish_bytes(file, text));
  }
  return files;
}

std::vector<KernelStateRow> read_latest_states(const fs::path& folder) {
  std::vector<fs::path> files =
      fs::is_directory(folder) ? results::find_files(folder, "port") : std::vector<fs::path>();
  std::erase_if(files,
                [](const fs::path& file) { return !results::is_named_as_extra(file, results::kPortPrefix); });
  std::ranges::sort(files, std::greater(), &fs::path::filename);
  std::vector<KernelStateRow> rows;
  std::map<std::string, std::pair<std::string, std::set<std::string>>>
      newest;  // By arch: the commit, and the shards that have been read.
  for (const fs::path& file : files) {
    table::TableReader table(table::Source(file), {.required = {"arch", "kernel", "file", "state"}});
    const auto cell = [&](const char* name) { return std::string(table.text(table.column(name))); };
    for (bool is_first = true; table.next(); is_first = false) {
      if (is_first) {
        auto& [commit, shards] =
            newest.try_emplace(cell("arch"), cell("commit"), std::set<std::string>()).first->second;
        const bool has_whole = shards.contains("") || (!shards.empty() && cell("shard").empty());
        if (commit != cell("commit") || has_whole || !shards.insert(cell("shard")).second) break;
      }
      rows.push_back({cell("arch"), cell("kernel"), cell("file"),
                      table.integer(table.column("line")).value_or(0), state_in(table), cell("reason"),
                      cell("flags")});
    }
  }
  return rows;
}

}  // namespace kg::flows
