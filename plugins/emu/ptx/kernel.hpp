// A kernel that is decoded with all that it calls. They are decoded for each kernel anew, since the places of
// their shared variables depend on it.
#pragma once

#include <deque>

#include "emu/ptx/module.hpp"

namespace kg::ptx {

/// Shared variables lie further apart than on a card, so that an overrun is found.
struct SharedVariable {
  std::string name;
  U32 offset, bytes;
};

struct Kernel {
  /// The values of a directive such as "maxntid", with 1 for those left out. Nothing if it is not there.
  std::optional<std::array<U32, 3>> directive(std::string_view name) const;
  /// Null if it is not decoded for this kernel.
  const Routine* routine_at(U64 function_address) const;

  Module& module;
  const Function& function;
  Site entry = Site::None;
  std::deque<Routine> routines{};  ///< Its own is first.
  std::vector<Row> constants{};
  std::vector<std::shared_ptr<const void>> details{};  ///< What instructions point at.

  std::vector<U32> parameter_offsets{};
  U32 parameter_bytes = 0, constant_bytes = 0;
  std::vector<SharedVariable> shared_variables{};
  U32 static_shared_bytes = 0;  ///< As on a card.
  U32 dynamic_shared_offset = 0;
  std::string dynamic_shared_name = "memory";
  bool uses_dynamic_shared = false, has_comparing_atomics = false;
};

/// Throws a LoadError. An instruction that is not emulated is no error until a thread reaches it.
std::unique_ptr<Kernel> decode_kernel(Module& module, const Function& function);

}  // namespace kg::ptx
