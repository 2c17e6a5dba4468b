// Decodes the body of one function, and knows what the names in it stand for.
#pragma once

#include "emu/ptx/kernel_builder.hpp"
#include "emu/ptx/layout.hpp"

namespace kg::ptx {

struct Symbol {
  enum class Kind : U8 {
    Register,         ///< `value` is its number.
    Label,            ///< Likewise.
    Targets,          ///< A list of labels for brx.
    InFrame,          ///< `value` is its offset in the thread's frame.
    KernelParameter,  ///< `value` is its offset in the arguments.
    Shared,
    InMemory,  ///< A global or constant variable, or a function. `value` is its address.
    Unknown
  };

  Kind kind = Kind::Unknown;
  U64 value = 0;
  const Declaration* declaration = nullptr;
  const Statement* statement = nullptr;
};

class RoutineDecoder {
 public:
  RoutineDecoder(KernelBuilder& builder, Routine& routine) : builder(builder), routine(routine) {}

  /// Throws a LoadError.
  void decode();

  Symbol find(std::string_view name);
  Operand add_register(DraftRegister drafted);
  /// The flag of add.cc and its kin.
  Operand carry() { return carry_ ? *carry_ : *(carry_ = add_register({kB32})); }
  /// A label for the next instruction. It may be set again.
  std::size_t add_label();

  KernelBuilder& builder;
  Routine& routine;
  Draft draft;

 private:
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::vector<const Declaration*> numbered;
    U32 frame_bytes = 0;  ///< With those of the scopes around it.
  };

  void declare_parameters();
  void open_scope(std::span<const Statement> following);
  /// Returns its offset in the frame, if it lies there.
  U32 declare(const Declaration& declared);

  std::vector<Scope> scopes_;
  std::optional<Operand> carry_;
};

}  // namespace kg::ptx
