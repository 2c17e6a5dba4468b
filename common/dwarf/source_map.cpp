#include "dwarf/source_map.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "binary/names.hpp"

namespace kg::dwarf {
namespace {

/// Damaged entries may nest or refer to each other without end. Real ones stay far below this.
constexpr int kDeepestEntry = 256;

int own_number(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
  return static_cast<int>(value);
}

/// Moves `scope` to its inlined call or block that holds an address, if it has one.
bool enter_scope(Dwarf_Die& scope, Dwarf_Addr at) {
  for (int last = dwarf_child(&scope, &scope); last == 0; last = dwarf_siblingof(&scope, &scope)) {
    const int tag = dwarf_tag(&scope);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && dwarf_haspc(&scope, at) == 1)
      return true;
  }
  return false;
}

/// Returns the innermost of the inlined functions.
Dwarf_Die add_inlined_calls(Dwarf_Die function, Dwarf_Addr at, Dwarf_Files* files, SourcePath& path) {
  for (Dwarf_Die scope = function; enter_scope(scope, at);) {
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    const char* file = dwarf_filesrc(files, own_number(&scope, DW_AT_call_file), nullptr, nullptr);
    path.push_back({file != nullptr ? file : "", own_number(&scope, DW_AT_call_line),
                    own_number(&scope, DW_AT_call_column), std::exchange(function, scope)});
  }
  return function;
}

std::string name_without_arguments(Dwarf_Die* entry) {
  const char* name = dwarf_diename(entry);
  return name != nullptr ? std::string(name, std::strcspn(name, "<")) : "";
}

std::string name_from_scopes(Dwarf_Die function) {
  // Only the declaration lies inside the entries of its namespaces and classes.
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute attribute;
    for (int depth = 0; depth < kDeepestEntry; ++depth) {
      if (dwarf_formref_die(dwarf_attr(&function, link, &attribute), &function) == nullptr) break;
    }
  }
  std::string name = name_without_arguments(&function);
  Dwarf_Die* scopes = nullptr;
  const int count = dwarf_getscopes_die(&function, &scopes);
  const std::unique_ptr<Dwarf_Die, decltype(&std::free)> owner(scopes, &std::free);
  for (int i = 1; i < count; ++i) {
    const int tag = dwarf_tag(&scopes[i]);
    if (tag != DW_TAG_namespace && tag != DW_TAG_structure_type && tag != DW_TAG_class_type) break;
    const std::string scope = name_without_arguments(&scopes[i]);
    if (scope.empty() && name == "operator()") break;
    if (!scope.empty()) name.insert(0, scope + "::");
  }
  return name != "operator()" ? name : "";
}

std::string qualified_name_of(Dwarf_Die function) {
  std::string name = name_from_scopes(function);
  if (name.find("::") != std::string::npos || name.empty() || name.starts_with("operator")) return name;
  // Line tables have no entries for namespaces, but may have the mangled name.
  Dwarf_Attribute attribute;
  const char* symbol = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return symbol != nullptr ? binary::qualified_name(symbol) : name;
}

/// Collects the ranges of the user's source.
class RangeCollector {
 public:
  void add_lines(Dwarf_Die* unit) {
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(unit, &lines, &count) != 0) return;
    for (std::size_t i = 0; i + 1 < count; ++i) {
      Dwarf_Line* row = dwarf_onesrcline(lines, i);
      SourceRange range{.file = dwarf_linesrc(row, nullptr, nullptr)};
      bool ends_sequence = false;
      dwarf_lineendsequence(row, &ends_sequence);
      dwarf_lineaddr(row, &range.begin);
      dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &range.end);
      dwarf_lineno(row, &range.line);
      dwarf_linecol(row, &range.column);
      if (!ends_sequence) add(range);
    }
  }

  void add_calls(Dwarf_Die* parent, Dwarf_Files* files, int depth) {
    Dwarf_Die entry;
    for (int last = dwarf_child(parent, &entry); last == 0; last = dwarf_siblingof(&entry, &entry)) {
      if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) {
        SourceRange range{.file = dwarf_filesrc(files, own_number(&entry, DW_AT_call_file), nullptr, nullptr),
                          .line = own_number(&entry, DW_AT_call_line),
                          .column = own_number(&entry, DW_AT_call_column),
                          .is_call = true};
        Dwarf_Addr base = 0;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &range.begin, &range.end)) > 0;)
          add(range);
      }
      if (depth < kDeepestEntry) add_calls(&entry, files, depth + 1);
    }
  }

  std::vector<SourceRange> ranges;

 private:
  void add(const SourceRange& range) {
    if (range.file == nullptr || range.line == 0 || range.begin >= range.end) return;
    const auto [known, is_new] = is_users_.try_emplace(range.file);
    if (is_new) known->second = SourcePosition{range.file, range.line}.is_users();
    if (known->second) ranges.push_back(range);
  }

  std::map<const char*, bool> is_users_;
};

}  // namespace

bool SourcePosition::is_users() const {
  for (const char* folder : {"include/kernelgate/",
                             "/include/c++/",
                             "/usr/include/",
                             "/lib/clang/",
                             "/include/hip/amd_detail/",
                             "/include/hip/hip_",
                             "/include/rocprim/",
                             "/include/hipcub/",
                             "/include/thrust/",
                             "/include/rocwmma/",
                             "/include/rocrand/",
                             "/include/hiprand/",
                             "/triton/language/",
                             "/bin/../include/",
                             "/bin/..//include/",
                             "/targets/x86_64-linux/include/",
                             "/cuda/include/",
                             "/include/cccl/",
                             "/include/cub/",
                             "/include/cute/",
                             "/include/cutlass/",
                             "/include/tvm/ffi/",
                             "/torch/include/",
                             "tmpxft_"}) {
    if (std::strstr(file, folder) != nullptr) return false;
  }
  return line != 0;
}

std::string SourcePosition::file_and_line() const {
  const char* slash = std::strrchr(file, '/');
  return std::string(slash != nullptr ? slash + 1 : file) + ":" + std::to_string(line);
}

std::vector<std::string> users_lines(const SourcePath& path) {
  std::vector<std::string> lines;
  for (const SourcePosition& place : path) {
    if (place.is_users()) lines.push_back(place.file_and_line());
  }
  return lines;
}

std::vector<std::string> users_paths_and_lines(const SourcePath& path) {
  std::vector<std::string> lines;
  for (const SourcePosition& place : path) {
    if (place.is_users()) lines.push_back(place.file + (":" + std::to_string(place.line)));
  }
  return lines;
}

Dwarf* SourceMap::debug_information() {
  if (Elf* unread = std::exchange(file_, nullptr)) dwarf_ = dwarf_begin_elf(unread, DWARF_C_READ, nullptr);
  return dwarf_;
}

std::vector<SourceRange> SourceMap::users_ranges() {
  const std::scoped_lock lock(mutex_);
  RangeCollector collector;
  Dwarf_Die root;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(debug_information(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0;) {
    Dwarf_Files* files = nullptr;
    if (root.cu == nullptr || dwarf_getsrcfiles(&root, &files, nullptr) != 0) continue;
    collector.add_calls(&root, files, 0);
    collector.add_lines(&root);
  }
  std::ranges::stable_sort(collector.ranges, {}, &SourceRange::begin);
  return std::move(collector.ranges);
}

bool SourceMap::is_also_inlined(Dwarf_Addr at) {
  const std::scoped_lock lock(mutex_);
  std::optional<Dwarf_Die> entry = function_entry(at);
  return entry && dwarf_hasattr(&*entry, DW_AT_abstract_origin) != 0;
}

std::optional<Dwarf_Die> SourceMap::unit_at(Dwarf_Addr at) {
  Dwarf_Die root;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(debug_information(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0;) {
    if (root.cu != nullptr && dwarf_haspc(&root, at) == 1) return root;
  }
  return {};
}

void SourceMap::index_functions(Dwarf_Die* parent, int depth) {
  Dwarf_Die entry;
  for (int last = dwarf_child(parent, &entry); last == 0; last = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram) {
      Dwarf_Addr base = 0, begin = 0, end = 0;
      for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
        function_entries_.emplace(end, entry);
      }
    }
    if (tag != DW_TAG_inlined_subroutine && depth < kDeepestEntry) index_functions(&entry, depth + 1);
  }
}

std::optional<Dwarf_Die> SourceMap::function_entry(Dwarf_Addr at) {
  const std::scoped_lock lock(mutex_);
  const auto known = [&]() -> std::optional<Dwarf_Die> {
    const auto found = function_entries_.upper_bound(at);
    if (found == function_entries_.end() || dwarf_haspc(&found->second, at) != 1) return {};
    return found->second;
  };
  if (const auto entry = known()) return entry;
  std::optional<Dwarf_Die> unit = unit_at(at);
  if (unit && indexed_units_.insert(dwarf_dieoffset(&*unit)).second) index_functions(&*unit, 0);
  return known();
}

SourcePath SourceMap::path(Dwarf_Addr at) {
  const std::scoped_lock lock(mutex_);
  const auto [slot, added] = paths_.try_emplace(at);
  SourcePath& path = slot->second;
  if (!added) return path;

  std::optional<Dwarf_Die> unit = unit_at(at);
  Dwarf_Files* files = nullptr;
  if (!unit || dwarf_getsrcfiles(&*unit, &files, nullptr) != 0) return path;
  std::optional<Dwarf_Die> function = function_entry(at);
  if (function) function = add_inlined_calls(*function, at, files, path);
  if (Dwarf_Line* line = dwarf_getsrc_die(&*unit, at)) {
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    SourcePosition& place = path.emplace_back(SourcePosition{file != nullptr ? file : "", 0, 0, function});
    dwarf_lineno(line, &place.line);
    dwarf_linecol(line, &place.column);
  }
  return path;
}

std::vector<std::string> SourceMap::users_functions(const SourcePath& path) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const SourcePosition& place : path) {
    if (!place.is_users() || !place.function) continue;
    const auto [slot, added] = names_.try_emplace(place.function->addr);
    if (added) slot->second = qualified_name_of(*place.function);
    if (!slot->second.empty()) names.push_back(slot->second);
  }
  return names;
}

}  // namespace kg::dwarf
