// An AMD code object that is loaded into the host's memory, with its kernels, variables and source lines.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "binary/amd_metadata.hpp"
#include "emu/amdgcn/dispatch.hpp"
#include "emu/common/load_error.hpp"

namespace kg::amdhsa {

using emu::LoadError;

class CodeObject;

struct Function {
  std::string_view symbol;  ///< Mangled.
  amdgcn::FunctionRange range;
};

/// It lives as long as its code object.
struct Kernel {
  /// Demangled, with its template arguments and without its parameters: "ops::scale<float>".
  std::string display_name() const;

  CodeObject* object;
  binary::AmdKernel metadata;
  amdgcn::KernelDescriptor descriptor;
  device::Address descriptor_address;
  device::Site entry;
};

/// A `__device__` or `__constant__` variable. The host may read and write it in place.
struct Variable {
  std::string_view symbol;  ///< Mangled.
  device::Address address;
  std::uint64_t size;
};

/// Its const functions and those of Program may be called from any thread.
class CodeObject final : public device::TracedProgram {
 public:
  /// Takes a linked code object of version 4, 5 or 6 for `arch`, or throws a LoadError.
  CodeObject(std::string file, const amdgcn::Arch& arch);
  ~CodeObject() override;

  /// The loaded code object whose image holds an address, or else null. Device::transfer finds a variable
  /// through the program of its caller's Trace, so set that for copies to and from such addresses.
  static CodeObject* holding(device::Address at);

  const amdgcn::Arch& arch() const;
  /// In the order of their addresses. Kernels are among them.
  std::span<const Function> functions() const;
  std::span<const Kernel> kernels() const;
  /// These take a mangled name, and return null if there is none such.
  const Kernel* find_kernel(std::string_view name) const;
  const Variable* find_variable(std::string_view name) const;
  const std::shared_ptr<amdgcn::Code>& code() const;
  /// The format strings that buffered printf refers to, as the metadata spells them.
  std::span<const std::string> printf_formats() const;

  /// Where the code has no source lines, the one place is like "my_kernel+0x1a4".
  std::vector<std::string> lines_at(device::Site site) override;
  std::vector<std::string> paths_and_lines_at(device::Site site) override;
  std::vector<std::string> functions_at(device::Site site) override;
  std::string kernel_name(device::Site kernel, const device::Trace& trace) override;
  /// It also finds the variables of other code objects, whose addresses a program may pass to a kernel, and
  /// the memory that the runtime shares with kernels.
  device::Region* variable_near(device::Address at) override;

 private:
  void report(std::span<const device::Site> sites, const kg_coverage_sink& sink) override;

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kg::amdhsa
