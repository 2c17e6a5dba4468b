// Host memory for tensors, which may be so large that each pass over it counts.
#pragma once

#include <memory>
#include <vector>

namespace kg::check {

/// Leaves new elements as they are, where a vector would zero them.
template <class T>
struct Unfilled : std::allocator<T> {
  using std::allocator<T>::allocator;
  void construct(T*) const {}
};

/// `resize` leaves the new bytes undefined.
using Bytes = std::vector<char, Unfilled<char>>;

}  // namespace kg::check
