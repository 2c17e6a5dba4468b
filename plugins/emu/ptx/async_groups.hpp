// The asynchronous copies that the lanes of a warp have started, in the groups that each has committed.
#pragma once

#include <functional>

#include "emu/ptx/instruction.hpp"

namespace kg::ptx {

class AsyncGroups {
 public:
  using Visit = std::function<void(U32 ticket, Lanes lanes)>;

  void add(U32 ticket, Lanes lanes) { entries_.push_back({ticket, lanes}); }
  void commit(Lanes lanes) { add(kCommit, lanes); }
  /// Takes out what these lanes committed before their newest `pending` groups.
  void wait(U64 pending, Lanes lanes, const Visit& complete);
  /// Visits the copies of these lanes that it has not visited before. They stay, for a while.
  void visit_new(Lanes lanes, const Visit& visit);
  void clear() { entries_.clear(); }

 private:
  static constexpr U32 kCommit = ~U32{0};

  struct Entry {
    U32 ticket;
    Lanes lanes, visited = 0;
  };
  std::vector<Entry> entries_;  ///< Oldest first.
};

}  // namespace kg::ptx
