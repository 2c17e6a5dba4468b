// A module of PTX that is loaded for one arch, with its variables and the source lines of its instructions.
#pragma once

#include <deque>
#include <memory>

#include "device/region.hpp"
#include "device/traced_program.hpp"
#include "emu/common/mapping.hpp"
#include "emu/ptx/arch.hpp"
#include "emu/ptx/instruction.hpp"

namespace kg::ptx {

struct Kernel;

/// Only those of Program may be called from several threads at once.
class Module final : public device::TracedProgram {
 public:
  /// Throws a LoadError.
  Module(std::string text, const Arch& arch);
  ~Module() override;

  /// The variable of any loaded module that is nearest to an address, or null if none is near.
  static device::Region* any_variable_near(Address at);

  /// Decodes it on first use, which may throw a LoadError. Null if there is none of this mangled name.
  Kernel* find_kernel(std::string_view symbol);
  /// A `__device__` or `__constant__` variable, or null.
  device::Region* find_variable(std::string_view symbol);
  const Body& body_of(const Function& function);
  /// What a pointer to the function holds.
  static U64 address_of(const Function& function) { return reinterpret_cast<U64>(&function); }

  Site add_site(const Function& function, const Statement& statement);
  /// The instruction's name, with all its modifiers.
  std::string opcode_at(Site site) const;

  /// Where the PTX has no source lines, the one place is like "my_kernel, PTX line 120".
  std::vector<std::string> lines_at(Site site) override;
  std::vector<std::string> paths_and_lines_at(Site site) override;
  std::vector<std::string> functions_at(Site site) override;
  std::string kernel_name(Site kernel, const device::Trace& trace) override;
  device::Region* variable_near(Address at) override { return any_variable_near(at); }

  const Arch& arch;
  const std::string text;
  const Tree tree;
  const unsigned target_number;
  /// How many each kernel needs, by its symbol. Only machine code says so.
  std::map<std::string, unsigned, std::less<>> registers;

 private:
  struct Place {
    const Function* function;
    const Statement* statement;
  };

  void report(std::span<const Site> sites, const kg_coverage_sink& sink) override;
  /// Without `pieces`, the whole function is given as one.
  void describe(const Function& function, const Body& body, std::vector<U32>* pieces,
                const kg_coverage_sink& sink) const;
  void place_variables();
  void initialise(const Declaration& declared, Address at);
  const Place& place_of(Site site) const;
  /// Outermost first.
  std::vector<SourceLine> source_lines_at(Site site) const;

  std::unique_ptr<Mapping> storage_;
  std::deque<device::Region> regions_;  ///< In the order of their addresses.
  std::map<std::string_view, device::Region*> variables_;
  std::map<const Function*, Body> bodies_;
  std::map<const Function*, std::unique_ptr<Kernel>> kernels_;
  std::vector<Place> places_;
  std::optional<U64> coverage_key_;                     ///< Set once its functions have been listed.
  std::map<const Function*, std::vector<U32>> pieces_;  ///< Of each statement, once the function has run.
};

/// As findings name it: "tile" for a kernel's own `__shared__` array.
std::string variable_name(std::string_view symbol);
/// The bits that a literal has in a type.
U64 literal_bits(const Term& literal, Type type);

}  // namespace kg::ptx
