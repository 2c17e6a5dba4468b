#include "coverage/host_code.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <kernelgate/generator.hpp>
#include <sstream>
#include <utility>

#include "device/traced_program.hpp"

namespace kg::coverage {
namespace {

using Symbol = binary::ElfFile::Symbol;

/// A block may move a few registers before it calls the hook.
constexpr std::uint64_t kBytesBeforeHook = 16;
/// The code that reports a misaligned access is this short. It calls no hook, and lies after any block.
constexpr std::uint64_t kBytesOfAlignmentReport = 40;

std::uint64_t address_of(const std::vector<Symbol>& symbols, std::string_view name) {
  const auto found = std::ranges::find(symbols, name, &Symbol::name);
  return found != symbols.end() ? found->entry.st_value : 0;
}

/// Where each call of `target` in the file's code returns to, in ascending order.
std::vector<std::uint64_t> calls_of(const binary::ElfFile& file, std::uint64_t target) {
  std::vector<std::uint64_t> returns;
  const binary::ElfFile::Section* text = file.find(".text");
  if (text == nullptr || target == 0) return returns;
  const bool is_x86 = file.header().e_machine == EM_X86_64;
  for (std::size_t at = is_x86 ? 1 : 0; at + 4 <= text->bytes.size(); at += is_x86 ? 1 : 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, &text->bytes[at], sizeof word);
    const std::uint64_t next = text->header.sh_addr + at + sizeof word;
    // `call` is the byte 0xE8 and a distance from the next instruction. AArch64's `bl` counts words from
    // itself.
    const bool calls =
        is_x86 ? text->bytes[at - 1] == '\xE8' && word == static_cast<std::uint32_t>(target - next)
               : word == (0x94000000 | ((target - next + 4) >> 2 & 0x3FFFFFF));
    if (calls) returns.push_back(next);
  }
  return returns;
}

/// Whether any of the sorted offsets is above `begin`, and at most `end`.
bool has_return_in(const std::vector<std::uint64_t>& offsets, std::uint64_t begin, std::uint64_t end) {
  const auto found = std::ranges::upper_bound(offsets, begin);
  return found != offsets.end() && *found <= end;
}

}  // namespace

std::unique_ptr<HostCode> HostCode::of_plugin(const char* path) {
  // The host never unloads a plugin, so this handle need not be closed.
  void* handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  link_map* image = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&image)) != 0) return nullptr;
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  auto code = std::make_unique<HostCode>(path, std::move(bytes).str());
  const std::uint64_t trace = address_of(code->symbols_, KG_HOST_TRACE_SYMBOL);
  if (trace == 0) return nullptr;
  code->trace_ = reinterpret_cast<kg_host_trace*>(image->l_addr + trace);
  code->ran_at_load_ = code->take_log();
  code->trace_->notes_comparisons = &device::notes_comparisons;
  return code;
}

HostCode::HostCode(const char* path, std::string bytes)
    : key_(key_of(path)),
      bytes_(std::move(bytes)),
      file_(bytes_),
      symbols_(file_.symbols()),
      source_(file_.handle()) {}

HostCode::Offsets HostCode::take_log() {
  Offsets offsets(trace_->log_length);
  std::copy_n(trace_->log, offsets.size(), offsets.begin());
  std::ranges::sort(offsets);
  // This code may share inline functions with the plugin's, so the log is only now at its end.
  for (std::uint32_t i = 0; i < trace_->log_length; ++i) trace_->counts[trace_->log[i] / 4] = 0;
  trace_->log_length = 0;
  return offsets;
}

void HostCode::describe_function(const Symbol& symbol, const Offsets& blocks, const Offsets& checks,
                                 const kg_coverage_sink& sink) {
  const std::uint64_t begin = symbol.entry.st_value, end = begin + symbol.entry.st_size;
  const std::span own(std::ranges::upper_bound(blocks, begin), std::ranges::upper_bound(blocks, end));
  // What declares the kernels is not under test.
  if (own.empty() || pieces_.contains(own.front()) || has_return_in(ran_at_load_, begin, end)) return;
  std::vector<kg_code_place> places;
  for (const dwarf::SourceRange& range : ranges_within(ranges_, begin, end)) {
    const std::uint64_t hook_by = std::min(range.begin + kBytesBeforeHook, range.end);
    const bool starts_block = has_return_in(blocks, range.begin, hook_by);
    const bool is_short = range.end - range.begin <= kBytesOfAlignmentReport;
    if (!starts_block && is_short && has_return_in(checks, range.begin, range.end)) continue;
    const auto after = std::ranges::upper_bound(own, hook_by);
    const auto piece = static_cast<std::uint32_t>(std::max<std::ptrdiff_t>(after - own.begin() - 1, 0));
    places.push_back({range.file, range.line, range.column, piece, starts_block && piece > 0 ? 1U : 0U});
  }
  if (places.empty()) return;
  // Two files may each have a local function of one name.
  const std::uint64_t id = function_id(key_ + begin, symbol.name);
  for (std::uint32_t piece = 0; piece < own.size(); ++piece) pieces_[own[piece]] = {id, piece};
  const bool is_listed = line_at(begin) != nullptr && !source_.is_also_inlined(begin);
  describe(sink, id, is_listed ? symbol.name : "", std::move(places));
}

void HostCode::describe_functions(const kg_coverage_sink& sink) {
  ranges_ = source_.users_ranges();
  const Offsets blocks = calls_of(file_, address_of(symbols_, "__sanitizer_cov_trace_pc"));
  const Offsets checks = calls_of(file_, address_of(symbols_, "__ubsan_handle_type_mismatch_v1"));
  for (const Symbol& symbol : symbols_) {
    // The compiler moves what it expects not to run, such as a `throw`, to a function whose name ends so.
    const bool is_cold_part = symbol.name.find(".cold") != std::string_view::npos;
    if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC)
      describe_function({symbol.entry, is_cold_part ? "" : symbol.name}, blocks, checks, sink);
  }
  std::erase_if(ranges_, [](const dwarf::SourceRange& range) { return range.is_call; });
}

const dwarf::SourceRange* HostCode::line_at(std::uint64_t offset) const {
  auto after = std::ranges::upper_bound(ranges_, offset, {}, &dwarf::SourceRange::begin);
  while (after != ranges_.begin() && std::prev(after)->is_call) --after;
  return after != ranges_.begin() && offset < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

void HostCode::report(const kg_coverage_sink& sink) {
  const std::uint32_t count = std::min<std::uint32_t>(trace_->comparison_count, KG_HOST_TRACE_COMPARISONS);
  const std::vector comparisons(trace_->comparisons, trace_->comparisons + count);
  if (!std::exchange(is_described_, true)) describe_functions(sink);
  for (const std::uint64_t offset : take_log()) {
    const auto piece = pieces_.find(offset);
    if (piece != pieces_.end()) sink.ran(sink.host, piece->second.function, piece->second.number);
  }
  for (const auto& [offset, left, right] : comparisons) {
    const dwarf::SourceRange* at = line_at(offset - 1);
    if (at == nullptr) continue;
    sink.compared(sink.host, random_bits(key_of(at->file), std::uint64_t{1024} * at->line + at->column), left,
                  right);
  }
  trace_->comparison_count = 0;
}

}  // namespace kg::coverage
