// Data-parallel primitives: the modifiers that let a vector instruction take its first source from another
// lane.
#pragma once

#include "emu/amdgcn/decoding.hpp"

namespace kg::amdgcn {

class Dpp {
 public:
  /// Null if the instruction has no such modifier.
  static std::unique_ptr<Dpp> take_from(Decoding& decoding);

  /// Gives each lane its source's value, and returns the lanes whose result may be written.
  U64 gather(const Wave& wave, const U32* from, U32* to) const;

 private:
  static constexpr U8 kNoLane = 0xFF;

  U8 source_[kRow] = {};
  U64 enabled_ = 0;  ///< By row_mask and bank_mask.
  /// A lane with no source reads zero. Otherwise it is not written.
  bool reads_zero_ = false;
  bool reads_inactive_ = false;
};

}  // namespace kg::amdgcn
