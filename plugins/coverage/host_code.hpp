// The code of a plugin that runs on the host's own processor: its launchers, and on the simulator its
// kernels.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "binary/elf.hpp"
#include "coverage/function_map.hpp"

namespace kg::coverage {

/// The compiler has put a call of a hook at the start of each block of code. A piece is what lies between
/// two.
class HostCode {
 public:
  /// Null unless that plugin is loaded, and has a trace and its symbols.
  static std::unique_ptr<HostCode> of_plugin(const char* path);

  HostCode(const char* path, std::string bytes);

  /// Reports what has run since the last call.
  void report(const kg_coverage_sink& sink);

 private:
  struct Piece {
    std::uint64_t function;
    std::uint32_t number;
  };
  using Offsets = std::vector<std::uint64_t>;

  Offsets take_log();
  void describe_functions(const kg_coverage_sink& sink);
  void describe_function(const binary::ElfFile::Symbol& symbol, const Offsets& blocks, const Offsets& checks,
                         const kg_coverage_sink& sink);
  /// Null unless the code there is of the user's own line.
  const dwarf::SourceRange* line_at(std::uint64_t offset) const;

  std::uint64_t key_;
  std::string bytes_;
  binary::ElfFile file_;
  std::vector<binary::ElfFile::Symbol> symbols_;
  dwarf::SourceMap source_;
  kg_host_trace* trace_ = nullptr;

  Offsets ran_at_load_;  ///< In ascending order.
  bool is_described_ = false;
  std::vector<dwarf::SourceRange> ranges_;
  std::unordered_map<std::uint64_t, Piece> pieces_;  ///< By where their call of the hook returns.
};

}  // namespace kg::coverage
