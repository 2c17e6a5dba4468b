// The data of a loaded code object, as the regions that kernels may use.
#pragma once

#include <deque>
#include <map>

#include "emu/loader/code_object.hpp"
#include "emu/loader/image.hpp"

namespace kg::amdhsa {

/// Each writable variable is a tracked region of its own, so that races and overruns are found. All that is
/// read-only may be read, since the compiler's tables have no symbols.
class Variables {
 public:
  /// Throws a binary::FormatError.
  Variables(const binary::ElfFile& file, std::span<const binary::ElfFile::Symbol> symbols,
            const Image& image);

  const Variable* find(std::string_view symbol) const;
  /// The region that holds an address, or else the nearest.
  device::Region* region_near(device::Address at);

 private:
  void link_managed();
  void add_constants(const Image::Segment& segment, std::uint64_t limit, std::span<const Variable> named,
                     device::Address base);
  void add_writable(const Image::Segment& segment, std::span<const Variable> named, device::Address base,
                    bool stripped);

  std::map<std::string_view, Variable> by_symbol_;
  /// In the order of their addresses. A region holds what lies before the start of the next.
  std::deque<device::Region> regions_;
};

}  // namespace kg::amdhsa
