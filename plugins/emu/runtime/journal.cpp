#include "emu/runtime/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "device/text.hpp"

namespace kg::runtime {
namespace {

std::string journal_line(kg_emu_record record, const std::string& kernel,
                         std::initializer_list<std::string_view> fields) {
  std::string line = {static_cast<char>(record), '\t'};
  if (!kernel.empty()) line += device::text("%zx", std::hash<std::string>{}(kernel));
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
}

void Journal::mention(const std::string& kernel) {
  if (path_.empty() || kernel.empty() || !mentioned_.insert(kernel).second) return;
  append_to_journal(path_, journal_line(KG_EMU_NAME, kernel, {kernel}));
}

void Journal::write(kg_emu_record record, const std::string& kernel,
                    std::initializer_list<std::string_view> fields) {
  mention(kernel);
  if (!path_.empty()) return append_to_journal(path_, journal_line(record, kernel, fields));
  // A record with fields ends in the one that tells the story.
  if (!std::empty(fields))
    std::fprintf(stderr, "kernelgate: %s\n", std::string(*std::rbegin(fields)).c_str());
}

void Journal::write_finding(const std::string& kernel, const kg_finding& finding) {
  if (!findings_.emplace(kernel, finding.kind, finding.title, finding.where).second) return;
  if (finding.status == KG_UNSUPPORTED)
    return write(KG_EMU_UNSUPPORTED, kernel, {finding.where, finding.detail});
  write(KG_EMU_FINDING, kernel, {finding.kind, finding.title, finding.where, finding.detail});
}

}  // namespace kg::runtime
