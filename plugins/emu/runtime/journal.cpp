#include "emu/runtime/journal.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <utility>

#include "device/text.hpp"

namespace kg::runtime {
namespace {

std::string journal_line(kg_emu_record record, const std::string& id,
                         std::initializer_list<std::string_view> fields) {
  std::string line = std::string{static_cast<char>(record), '\t'} + id;
  for (const std::string_view field : fields) {
    line += '\t';
    for (const char sign : field) line += sign == '\t' || sign == '\n' ? ' ' : sign;
  }
  return line + '\n';
}

/// The file is opened each time, since a program may close descriptors that it does not know.
void append_to_journal(const std::string& path, const std::string& line) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0 || ::write(file, line.data(), line.size()) != static_cast<ssize_t>(line.size())) {
    // To go on could turn a finding that was lost into a pass.
    std::fprintf(stderr, "kernelgate: cannot write to %s: %s\n", path.c_str(), std::strerror(errno));
    std::abort();
  }
  close(file);
}

}  // namespace

Journal::Journal() {
  if (const char* path = std::getenv(KG_EMU_JOURNAL_VARIABLE)) path_ = path;
  if (const char* test = std::getenv(KG_EMU_TEST_VARIABLE)) test_ = test;
  const char* waivers = std::getenv(KG_EMU_WAIVERS_VARIABLE);
  std::istringstream lines(waivers != nullptr ? waivers : "");
  for (std::string kind, pattern; std::getline(lines, kind, '\t') && std::getline(lines, pattern);)
    waivers_.emplace_back(kind, pattern);
}

std::string Journal::id_of(const std::string& kernel) const {
  return kernel.empty() && test_.empty()
             ? ""
             : device::text("%zx", std::hash<std::string>{}(kernel + '\n' + test_));
}

void Journal::enter_test(std::string name) {
  test_ = std::move(name);
  mentioned_.clear();
  findings_.clear();
}

void Journal::mention(const std::string& kernel) {
  if (path_.empty() || id_of(kernel).empty() || !mentioned_.insert(kernel).second) return;
  append_to_journal(path_, journal_line(KG_EMU_NAME, id_of(kernel), {kernel, test_}));
}

void Journal::write(kg_emu_record record, const std::string& kernel,
                    std::initializer_list<std::string_view> fields) {
  mention(kernel);
  if (!path_.empty()) return append_to_journal(path_, journal_line(record, id_of(kernel), fields));
  // A record with fields ends in the one that tells the story.
  if (!std::empty(fields))
    std::fprintf(stderr, "kernelgate: %s\n", std::string(*std::rbegin(fields)).c_str());
}

void Journal::write_finding(const std::string& kernel, const kg_finding& finding, const std::string& launch) {
  if (!findings_.emplace(kernel, finding.kind, finding.title, finding.where, finding.callers).second) return;
  const std::string detail = finding.detail + (launch.empty() ? "" : "; launched at " + launch);
  if (finding.status == KG_UNSUPPORTED) return write(KG_EMU_UNSUPPORTED, kernel, {finding.where, detail});
  write(KG_EMU_FINDING, kernel, {finding.kind, finding.title, finding.where, finding.callers, detail});
}

device::Waivers Journal::waivers() {
  device::Waivers all(used_waivers_);
  for (const auto& [kind, pattern] : waivers_) all.add(kind, pattern);
  return all;
}

void Journal::write_used_waivers(const std::string& kernel) {
  for (const std::uint32_t index : std::exchange(used_waivers_, {}))
    write(KG_EMU_WAIVED, kernel, {std::to_string(index)});
}

bool Journal::waive(const std::string& kind, const std::string& kernel) {
  for (std::uint32_t index = 0; index < waivers_.size(); ++index) {
    const auto& [waived_kind, pattern] = waivers_[index];
    if (waived_kind != kind || fnmatch(pattern.c_str(), kernel.c_str(), FNM_NOESCAPE) != 0) continue;
    write(KG_EMU_WAIVED, kernel, {std::to_string(index)});
    return true;
  }
  return false;
}

}  // namespace kg::runtime
