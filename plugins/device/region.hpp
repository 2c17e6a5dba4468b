// A range of memory that kernels may use, and the shadow that remembers who last used each part of it.
#pragma once

#include <kernelgate/abi.h>

#include <cstdint>
#include <string>
#include <vector>

#include "device/page_table.hpp"
#include "device/sampling.hpp"

namespace kg::device {

/// An argument of the call.
struct TensorLayout {
  std::string name;
  Address begin;
  std::int64_t element_bytes;
  std::vector<std::int64_t> shape, strides;  ///< Strides are in bytes.
  std::int32_t role;

  /// The bytes from the start of one index of `dimension` - 1 to the end of its last element.
  std::int64_t span(std::size_t dimension = 0) const;
};

class Region {
 public:
  enum class Kind : std::uint8_t {
    Unchecked,  ///< Constants, parameters, threadIdx.
    Input,      ///< Never written, so reading it needs no shadow.
    Global,
    Shared
  };

  Region(std::string name, Address begin, std::uint64_t size, Kind kind,
         std::uint64_t state = AccessRecord::kUnwritten);
  /// Tensors whose spans overlap.
  explicit Region(std::vector<TensorLayout> tensors);
  Region(Region&&) = default;
  Region& operator=(Region&&) = delete;

  bool holds(Address at, std::uint64_t bytes) const {
    return at - begin < size && bytes <= size - (at - begin);
  }
  /// 0 inside.
  std::uint64_t distance(Address at) const {
    return at < begin ? begin - at : at - begin < size ? 0 : at - begin - size + 1;
  }
  bool tracked() const { return kind >= Kind::Global; }
  ShadowPage& page(Address at) { return pages_[page_index(at)]; }
  /// Makes the page's cells small enough for an access of `bytes` at `at`.
  void refine(ShadowPage& page, Address at, std::uint64_t bytes);

  /// The state of a byte, between launches: AccessRecord::kUnwritten or one of the states after it.
  std::uint64_t state(Address at);
  /// Sets bytes to kWritten or kUnwritten between launches. Returns the first that may not be written, or 0.
  Address mark(Address at, std::uint64_t bytes, std::uint64_t state);
  /// Marks bytes as written, except where those at `from_at` in `from` were never written. Returns as `mark`.
  Address copy_states(Address at, Region& from, Address from_at, std::uint64_t bytes);

  /// From now on, each page is filled when it gets its shadow. So even an input has one.
  void fill_on_first_use(SampledCall& call);
  /// Between launches: visits the runs of bytes that kernels have written, in the page that holds `at`.
  void visit_written(Address at, std::uint64_t first_block, kg_visit_written visit, void* host);

  /// Between launches that cannot overlap: frees the shadow of each page that is all written.
  void forget_accesses();

  /// The buffer's name, as a waiver gives it.
  const std::string& name_at(Address at) const;
  /// Such as "y[7,0]". Where the element's size is not known, `bytes` stands for it.
  std::string element_at(Address at, std::uint64_t bytes) const;
  /// For an access that the region does not hold: "y[7,0] is 2 bytes past the end".
  std::string overrun_at(Address at, std::uint64_t bytes) const;

  Address begin;
  std::uint64_t size;
  Kind kind;
  /// The host may write it unseen, so no byte of it ever goes back to never written.
  bool host_writes = false;
  SampledCall* sampled = nullptr;  ///< Set by `fill_on_first_use`.
  std::string origin;              ///< Said after an element, as in " (allocated at mesh.cu:12)".

 private:
  std::size_t page_index(Address at) const { return at / ShadowPage::kBytes - begin / ShadowPage::kBytes; }
  /// The state of the byte at `at`, and how many bytes from there on are sure to share it.
  std::pair<std::uint64_t, std::uint64_t> state_and_extent(Address at);
  const TensorLayout* tensor_at(Address at) const;
  /// Writes the state before the call of each byte of the page that starts at `first`.
  void initial_states(Address first, std::uint8_t* states) const;

  std::string name_;
  std::uint64_t state_;
  std::vector<TensorLayout> tensors_;
  PageTable pages_;
};

}  // namespace kg::device
