// Finds the source lines and functions at an address of compiled code, from its DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace kg::dwarf {

struct SourcePosition {
  /// False in the headers of kernelgate, ROCm, CUDA, CUTLASS, Triton, the compiler and the system, and where
  /// there is no line.
  bool is_users() const;
  /// Such as "file.cu:41".
  std::string file_and_line() const;

  const char* file;
  int line, column;
  /// The one that holds this line; it may have been inlined. Line tables omit a function that inlines no
  /// other.
  std::optional<Dwarf_Die> function;
};

/// The calls that led somewhere, outermost first.
using SourcePath = std::vector<SourcePosition>;

/// Addresses whose code is of one position, or was inlined by the call there.
struct SourceRange {
  Dwarf_Addr begin, end;
  const char* file;
  int line, column;
  bool is_call;
};

/// The user's lines of a path, each as "file.cu:41".
std::vector<std::string> users_lines(const SourcePath& path);
/// The same with the files' whole paths.
std::vector<std::string> users_paths_and_lines(const SourcePath& path);

/// A clean launch seldom needs debug information, so nothing is read before the first question. Addresses are
/// those of the file. Any thread may ask.
class SourceMap {
 public:
  /// The file must outlive the map. If it is null, or has no debug information, every answer is empty.
  explicit SourceMap(Elf* file) : file_(file) {}
  SourceMap(const SourceMap&) = delete;
  SourceMap& operator=(const SourceMap&) = delete;
  ~SourceMap() { dwarf_end(dwarf_); }

  /// The inlined calls at an address, and then its own line.
  SourcePath path(Dwarf_Addr at);
  /// The functions that hold the user's lines, with their namespaces where those were recorded. Lambdas are
  /// left out, since they have no name that a user could give.
  std::vector<std::string> users_functions(const SourcePath& path);
  /// The debug entry of the function that holds an address.
  std::optional<Dwarf_Die> function_entry(Dwarf_Addr at);
  /// Whether the function at an address has also been inlined somewhere.
  bool is_also_inlined(Dwarf_Addr at);
  /// All that lie in the user's source, in the order of their starts.
  std::vector<SourceRange> users_ranges();

 private:
  Dwarf* debug_information();
  std::optional<Dwarf_Die> unit_at(Dwarf_Addr at);
  void index_functions(Dwarf_Die* parent, int depth);

  Elf* file_;
  std::recursive_mutex mutex_;  ///< libdw is not thread-safe.
  Dwarf* dwarf_ = nullptr;
  std::set<Dwarf_Off> indexed_units_;
  std::map<Dwarf_Addr, Dwarf_Die> function_entries_;  ///< By where a range of their code ends.
  std::map<Dwarf_Addr, SourcePath> paths_;
  std::map<const void*, std::string> names_;  ///< By the address of their entry.
};

}  // namespace kg::dwarf
