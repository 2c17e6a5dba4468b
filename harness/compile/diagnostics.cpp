#include "compile/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"
#include "translate/vendor_names.hpp"

namespace kg::compile {
namespace {

constexpr auto npos = std::string::npos;

struct Diagnostic {
  bool error = false;
  std::string message;
  std::vector<std::string> places;     ///< "FILE:LINE": its own, then those that led to it.
  std::vector<std::string> includers;  ///< The lines that include its file, where the compiler names them.
};

/// The "FILE:LINE" that a line starts with; nvcc writes FILE(LINE).
std::string place_of(std::string_view line) {
  if (line.starts_with(' ')) {
    // nvcc ends a step of an instantiation with "at line 12 of FILE".
    const std::size_t at = line.rfind(" at line ");
    const std::size_t of = line.find(" of ", at);
    return of == npos ? ""
                      : fmt::format("{}:{}", trim(line.substr(of + 4)), line.substr(at + 9, of - at - 9));
  }
  for (std::size_t i = 1; i < line.size(); ++i) {
    const std::size_t end = line.find_first_not_of("0123456789", i + 1);
    if (end == i + 1 || end == npos) continue;
    if ((line[i] == ':' && line[end] == ':') || (line[i] == '(' && line.substr(end, 2) == "):")) {
      return fmt::format("{}:{}", line.substr(0, i), line.substr(i + 1, end - i - 1));
    }
  }
  return {};
}

std::optional<Diagnostic> heading(std::string_view line) {
  if (line.starts_with(' ')) return std::nullopt;
  for (const std::string_view mark : {": fatal error", ": catastrophic error", ": internal error", ": error",
                                      ": warning", " fatal  ", " error  "}) {
    const std::size_t at = line.find(mark);
    const std::size_t colon = at == npos ? npos : line.find(": ", at + mark.size());
    // Between them stands at most nvcc's number for the message.
    if (colon == npos || colon > at + mark.size() + 12) continue;
    return Diagnostic{mark != ": warning", std::string(trim(line.substr(colon + 2))), {place_of(line)}};
  }
  if (line.starts_with("error: ")) return Diagnostic{true, std::string(line.substr(7)), {""}};
  return std::nullopt;
}

std::vector<Diagnostic> parse(const std::string& log) {
  std::vector<Diagnostic> all;
  std::vector<std::string> context;  // g++ prints the steps of an instantiation before the message.
  std::vector<std::string> includers;
  for (const std::string& line : split(log, '\n')) {
    if (line.starts_with("In file included from ") || trim(line).starts_with("from ")) {
      const std::size_t start = line.find("from ") + 5;
      includers.push_back(line.substr(start, line.size() - start - 1));
    } else if (line.find(": note: ") != npos && !includers.empty() && !heading(line)) {
      includers.clear();
      if (!all.empty() && line.find(": note: in ") != npos) all.back().places.push_back(place_of(line));
    } else if (std::optional<Diagnostic> next = heading(line)) {
      next->includers = std::exchange(includers, {});
      next->places.insert(next->places.end(), context.begin(), context.end());
      context.clear();
      all.push_back(std::move(*next));
    } else if (line.find(":   required ") != npos || line.find("inlined from ") != npos) {
      context.push_back(place_of(line));
    } else if (!all.empty() && (line.find(": note: in ") != npos || line.starts_with(' '))) {
      all.back().places.push_back(place_of(line));
    }
  }
  return all;
}

std::string own_place(const Diagnostic& diagnostic, const std::set<std::string>& own) {
  for (const std::string& place : diagnostic.places) {
    if (own.contains(place.substr(0, place.rfind(':')))) return place;
  }
  return diagnostic.places.front();
}

/// For an error in a library's header that none of the user's code led to: the line that includes it.
std::optional<translate::Remark> failed_include(const Diagnostic& diagnostic,
                                                const std::set<std::string>& own) {
  const auto is_own = [&](const std::string& place) {
    return own.contains(place.substr(0, place.rfind(':')));
  };
  const auto line = std::ranges::find_if(diagnostic.includers, is_own);
  if (line == diagnostic.includers.end() || std::ranges::any_of(diagnostic.places, is_own))
    return std::nullopt;
  return translate::Remark{*line, fmt::format("the header that this includes does not compile here: {}: {}",
                                              diagnostic.places.front(), diagnostic.message)};
}

std::string missing_header(const std::string& message) {
  if (message.ends_with("' file not found")) return message.substr(1, message.size() - 17);
  constexpr std::string_view kEnd = ": No such file or directory";
  return message.ends_with(kEnd) ? message.substr(0, message.size() - kEnd.size()) : "";
}

/// Where a header that the compiler missed lies near the file that wants it.
std::string include_advice(const std::string& header, const std::string& place) {
  fs::path folder = fs::path(place).parent_path();
  for (int level = 0; level < 5 && folder.has_relative_path(); ++level, folder = folder.parent_path()) {
    for (const fs::path& candidate : {folder, folder / "include"}) {
      if (std::error_code ignored; fs::exists(candidate / header, ignored)) {
        return fmt::format("; it is in {}, so give that with -I, or in `includes`", candidate.string());
      }
    }
  }
  return {};
}

/// The translator puts this name in place of inline PTX, so that the compiler stops where it is used.
bool is_about_inline_ptx(std::string_view message) { return message.find("kg_inline_ptx") != npos; }

/// The linker's closing line only repeats that there were errors.
bool is_cause(const Diagnostic& diagnostic) {
  return diagnostic.error && !diagnostic.message.starts_with("ld returned");
}

/// The words of clang for a builtin, and of its assembler for an instruction, that belongs to other GPUs.
bool is_about_arch_feature(std::string_view message) {
  return std::ranges::any_of(
      std::array{"needs target feature", "not supported on this GPU", "not a valid operand",
                 "invalid operand for instruction", "operands are not valid for this GPU"},
      [&](const char* words) { return message.find(words) != npos; });
}

bool is_every_cause(const std::string& log, bool (*is_about)(std::string_view)) {
  bool found = false;
  for (const Diagnostic& diagnostic : parse(log)) {
    if (!is_cause(diagnostic)) continue;
    if (!is_about(diagnostic.message)) return false;
    found = true;
  }
  return found;
}

std::string explained(std::string message, const std::string& place) {
  const auto has = [&](std::string_view part) { return message.find(part) != npos; };
  if (is_about_inline_ptx(message))
    return "inline PTX cannot run on an AMD GPU; give its function an AMD branch, or replace it with "
           "KG_REPLACE";
  if (const std::string header = missing_header(message); !header.empty()) {
    constexpr std::string_view kHidden = "not in ROCm: ";
    if (header.starts_with(kHidden)) return "ROCm has no " + header.substr(kHidden.size());
    return fmt::format("there is no header {}{}", header, include_advice(header, place));
  }
  if (const std::size_t end = message.find("_is_not_in_ROCm"); end != npos) {
    const std::size_t start = message.rfind('\'', end) + 1;
    return "ROCm has no " + message.substr(start, end - start);
  }
  const bool unknown = has("member") || has("not been declared") || has("does not name a") ||
                       has("no type named") || has("no template named");
  for (const char* name : {"at::", "torch", "c10", "'at'", "\"at\""}) {
    if (unknown && has(name)) return message + " (it is beyond kernelgate's PyTorch stand-ins)";
  }
  if (const std::size_t start = message.find("'hip");
      start != npos && (has("undeclared") || has("unknown type"))) {
    const std::string cuda =
        translate::cuda_name(message.substr(start + 1, message.find('\'', start + 1) - start - 1));
    if (!cuda.empty()) return fmt::format("{} (this HIP has nothing for {})", message, cuda);
  }
  return message;
}

}  // namespace

std::vector<translate::Remark> errors_in(const std::string& log, const std::set<std::string>& own) {
  std::vector<translate::Remark> errors;
  for (const Diagnostic& diagnostic : parse(log)) {
    if (!is_cause(diagnostic)) continue;
    const std::string place = own_place(diagnostic, own);
    const translate::Remark remark{place, explained(diagnostic.message, place)};
    // All that follows comes of it.
    if (const std::optional<translate::Remark> foreign =
            errors.empty() ? failed_include(diagnostic, own) : std::nullopt)
      return {*foreign};
    if (std::ranges::count(errors, remark) == 0) errors.push_back(remark);
  }
  if (!errors.empty()) return errors;
  std::vector<std::string> lines = split(trim(log), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.find("ld returned") != npos; });
  if (!lines.empty()) errors.push_back({"", lines.back()});
  return errors;
}

std::set<translate::Remark> ported_lines_in(const std::string& log, const std::set<std::string>& own) {
  std::set<translate::Remark> lines;
  for (const Diagnostic& diagnostic : parse(log)) {
    const std::string message = diagnostic.message.substr(0, diagnostic.message.rfind(" [-W"));
    // g++ words the first for a deprecated function and the second for a call that was not optimised away.
    for (const std::string_view mark : {"deprecated: port: ", "attribute warning: port: "}) {
      if (const std::size_t at = message.find(mark); at != npos)
        lines.insert({own_place(diagnostic, own), message.substr(at + mark.size())});
    }
    if (const std::size_t end = message.rfind(translate::kRejectedEnd);
        message.starts_with(translate::kRejectedAt) && end != npos) {
      lines.insert({message.substr(translate::kRejectedAt.size(), end - translate::kRejectedAt.size()),
                    message.substr(end + translate::kRejectedEnd.size())});
    }
  }
  return lines;
}

bool only_inline_ptx_failed(const std::string& log) { return is_every_cause(log, is_about_inline_ptx); }

bool only_arch_features_failed(const std::string& log) { return is_every_cause(log, is_about_arch_feature); }

std::string lacking(const std::string& log, bool is_nvcc) {
  // A missing header is fatal, so it is the last error. An earlier one would be the source's own.
  for (const Diagnostic& diagnostic : parse(log)) {
    if (!diagnostic.error) continue;
    std::string header = missing_header(diagnostic.message);
    const bool of_rocm =
        header.find('/') != npos &&
        (header.starts_with("hip") || header.starts_with("roc") || header.starts_with("thrust/"));
    const bool of_cuda = std::ranges::any_of(
        std::array{"cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "nvrtc", "nvtx3/"},
        [&](const char* stem) { return header.starts_with(stem); });
    return (of_rocm && log.find(" file not found") != npos) || (of_cuda && is_nvcc) ? header : "";
  }
  return {};
}

}  // namespace kg::compile
