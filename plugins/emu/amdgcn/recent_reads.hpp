// The last plain loads of a wave, so that a compare-and-swap can find the load that gave it its first guess.
#pragma once

#include <algorithm>

#include "emu/amdgcn/instruction.hpp"

namespace kg::amdgcn {

class RecentReads {
 public:
  struct Read {
    Address at;  ///< Of the first active lane.
    Site site;
  };

  void note(Address at, Site site) { reads_[count_++ % reads_.size()] = {at, site}; }
  void clear() { count_ = 0; }
  std::span<const Read> all() const { return {reads_.data(), std::min(count_, reads_.size())}; }

 private:
  /// A compiler moves that load up past as many others as a wave can have in flight.
  std::array<Read, 64> reads_{};
  std::size_t count_ = 0;
};

}  // namespace kg::amdgcn
