// A range of memory that kernels may use, and the shadow that remembers who last used each part of it.
#pragma once

#include <kernelgate/abi.h>

#include <cstdint>
#include <string>
#include <vector>

namespace kg::sim {

using Address = std::uintptr_t;

enum class Use : std::uint8_t { Read, AtomicRead, AtomicWrite, BlockAtomic, Write };

/// One access. `who` packs the block's serial number, the thread and the Use; blocks are numbered from 1
/// through all launches, so a small `who` is free to stand for a state.
struct Stamp {
  static constexpr int kThreadShift = 4, kBlockShift = 16;
  static constexpr std::uint64_t kUnwritten = 0, kWritten = 1, kInput = 2, kPadding = 3;

  std::uint64_t block() const { return who >> kBlockShift; }
  unsigned thread() const { return (who & 0xFFFF) >> kThreadShift; }
  Use use() const { return static_cast<Use>(who & 0xF); }

  std::uint64_t who;
  std::uint32_t clock;  ///< Of the block: it ticks whenever threads synchronise.
  std::uint32_t pc;     ///< The low half.
};

/// The shadow of kBytes of memory, in cells as large as the accesses so far allow.
struct Page {
  static constexpr Address kBytes = 1024;
  static constexpr int kWidestShift = 4;

  std::size_t cells() const { return kBytes >> shift; }
  /// The same history in cells of 2^`finer` bytes, newly allocated.
  Page copy(int finer) const;
  void add_reads();
  void release();

  Stamp* writes = nullptr;
  Stamp* reads = nullptr;         ///< Two a cell: the latest, and the one least likely to be ordered.
  Address misfits = ~Address{0};  ///< The bits of an address or size that need finer cells.
  std::uint32_t saved_in = 0;     ///< The speculation that holds a copy of it.
  std::uint8_t shift = 0;
  bool locked = false;
};

/// An argument of the call.
struct Layout {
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
         std::uint64_t state = Stamp::kUnwritten);
  /// Tensors whose spans overlap.
  explicit Region(std::vector<Layout> tensors);
  Region(Region&&) = default;
  Region& operator=(Region&&) = delete;
  ~Region();

  bool holds(Address at, std::uint64_t bytes) const {
    return at - begin < size && bytes <= size - (at - begin);
  }
  /// 0 inside.
  std::uint64_t distance(Address at) const {
    return at < begin ? begin - at : at - begin < size ? 0 : at - begin - size + 1;
  }
  bool tracked() const { return kind >= Kind::Global; }
  Page& page(Address at) { return pages_[at / Page::kBytes - begin / Page::kBytes]; }
  /// Makes the page's cells small enough for an access of `bytes` at `at`.
  void fit(Page& page, Address at, std::uint64_t bytes);

  /// The state of a byte, between launches: one of Stamp's.
  std::uint64_t state(Address at);
  /// Sets bytes to kWritten or kUnwritten between launches. Returns the first that may not be written, or 0.
  Address mark(Address at, std::uint64_t bytes, std::uint64_t state);

  /// The buffer's name, as a waiver gives it.
  const std::string& name_at(Address at) const;
  /// Such as "y[7,0]". Where the element's size is not known, `bytes` stands for it.
  std::string element_at(Address at, std::uint64_t bytes) const;
  /// For an access that the region does not hold: "y[7,0] is 2 bytes past the end".
  std::string overrun_at(Address at, std::uint64_t bytes) const;

  Address begin;
  std::uint64_t size;
  Kind kind;
  std::string origin;  ///< Said after an element, as in " (allocated at mesh.cu:12)".

 private:
  const Layout* tensor_at(Address at) const;
  void paint(Address first, std::uint8_t* states) const;

  std::string name_;
  std::uint64_t state_;
  std::vector<Layout> tensors_;
  std::vector<Page> pages_;
};

}  // namespace kg::sim
