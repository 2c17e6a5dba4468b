// A case's tensors on a device that shares the host's memory, given data only where the kernel uses them.
#pragma once

#include <exception>
#include <map>

#include "check/element_set.hpp"

namespace kg::check {

class LazyTensors {
 public:
  LazyTensors(const cases::Problem& problem, Addresses starts, std::uint64_t seed);

  // The device calls these two, with this as the host.

  /// Fills the memory with inputs, and the rest of it with poison.
  static void provide(void* self, char* memory, std::uint64_t bytes) noexcept;
  static void note_written(void* self, char* memory, std::uint64_t bytes, std::uint64_t block) noexcept;

  /// Fills a whole buffer at once, for code that reads it without the device's knowing.
  void provide_buffer(std::size_t buffer);
  /// Fills the last element of a tensor, which no block has written.
  void provide_last(const cases::Tensor& tensor);
  /// Throws what went wrong while the device asked for data.
  void rethrow() const;

  const ElementSet& provided() const { return provided_; }
  const ElementSet& written() const { return written_; }
  /// How many elements of a tensor each block wrote, if it wrote any.
  const std::map<std::uint64_t, std::int64_t>& writers(std::size_t tensor) const { return writers_[tensor]; }

 private:
  /// Calls `visit(span, address)` for each run of elements in the memory.
  template <class Visit>
  void for_each_run_in(char* memory, std::int64_t bytes, Visit visit) const;
  void fill(char* memory, std::int64_t bytes);

  const cases::Problem& problem_;
  Addresses starts_;
  std::vector<kg_fill> fills_;
  std::vector<bool> is_whole_;  ///< By buffer.
  std::vector<std::map<std::uint64_t, std::int64_t>> writers_;
  ElementSet provided_, written_;
  std::exception_ptr error_;
};

}  // namespace kg::check
