#include "emu/loader/variables.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "binary/format_error.hpp"
#include "binary/names.hpp"

namespace kg::amdhsa {
namespace {

using device::Address;
using device::Region;

/// A scalar load may be widened to this many bytes.
constexpr std::uint64_t kWidestLoad = 64;

bool is_variable(const binary::ElfFile::Symbol& symbol) {
  return ELF64_ST_TYPE(symbol.entry.st_info) == STT_OBJECT && symbol.entry.st_shndx != SHN_UNDEF &&
         symbol.entry.st_shndx < SHN_LORESERVE && !symbol.name.ends_with(".kd");
}

}  // namespace

Variables::Variables(const binary::ElfFile& file, std::span<const binary::ElfFile::Symbol> symbols,
                     const Image& image) {
  std::vector<Variable> all;
  for (const binary::ElfFile::Symbol& symbol : symbols) {
    if (!is_variable(symbol)) continue;
    if (symbol.entry.st_size != 0 &&
        image.segment_holding(symbol.entry.st_value, symbol.entry.st_size) == nullptr) {
      throw binary::damaged("the variable " + std::string(symbol.name) + " lies outside its segments");
    }
    const Variable variable{symbol.name, image.base() + symbol.entry.st_value, symbol.entry.st_size};
    // Linked files may each have a static variable of one name. The host can only mean the global one.
    if (ELF64_ST_BIND(symbol.entry.st_info) != STB_LOCAL) by_symbol_.erase(symbol.name);
    by_symbol_.emplace(symbol.name, variable);
    if (variable.size != 0) all.push_back(variable);
  }
  link_managed();
  std::ranges::sort(all, {},
                    [](const Variable& variable) { return std::pair(variable.address, ~variable.size); });

  const std::span<const Image::Segment> segments = image.segments();
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const auto first_from = [&](std::uint64_t offset) {
      return std::ranges::lower_bound(all, image.base() + offset, {}, &Variable::address);
    };
    const std::span<const Variable> named(first_from(segments[i].begin), first_from(segments[i].end));
    if (segments[i].writable) {
      add_writable(segments[i], named, image.base(), file.find(".symtab") == nullptr);
    } else {
      const std::uint64_t next = i + 1 < segments.size() ? segments[i + 1].begin : UINT64_MAX;
      add_constants(segments[i], std::min(segments[i].end + kWidestLoad, next), named, image.base());
    }
  }
}

/// Code reaches a `__managed__` variable x through a pointer named x. Its first value is stored as x.managed.
void Variables::link_managed() {
  constexpr std::string_view kSuffix = ".managed";
  for (const auto& [symbol, storage] : by_symbol_) {
    const Variable* pointer =
        symbol.ends_with(kSuffix) ? find(symbol.substr(0, symbol.size() - kSuffix.size())) : nullptr;
    if (pointer == nullptr || pointer->size != sizeof storage.address) continue;
    std::memcpy(reinterpret_cast<void*>(pointer->address), &storage.address, sizeof storage.address);
  }
}

/// The names serve only to say what a kernel wrote to, so each region reaches a widest load into the next.
void Variables::add_constants(const Image::Segment& segment, std::uint64_t limit,
                              std::span<const Variable> named, Address base) {
  Address at = base + segment.begin;
  const auto add = [&](std::string name, Address end) {
    if (at >= end) return;
    regions_.emplace_back(std::move(name), at, std::min(end + kWidestLoad, base + limit) - at,
                          Region::Kind::Input);
    at = end;
  };
  for (const Variable& variable : named) {
    add("constants", variable.address);
    if (at == variable.address)
      add(binary::unqualified_name(variable.symbol), variable.address + variable.size);
  }
  add("constants", base + segment.end);
}

void Variables::add_writable(const Image::Segment& segment, std::span<const Variable> named, Address base,
                             bool stripped) {
  Address at = base + segment.begin;
  const auto add = [&](std::string name, Address end) {
    if (at >= end) return;
    regions_.emplace_back(std::move(name), at, end - at, Region::Kind::Global,
                          device::AccessRecord::kWritten);
    at = end;
  };
  for (const Variable& variable : named) {
    if (variable.address < at) continue;  // It is an alias.
    // A gap that the variable's alignment explains is padding. Any other holds data that has no symbol.
    constexpr Address kLargestAlignment = 256;
    const Address alignment = Address{1} << std::countr_zero(variable.address | kLargestAlignment);
    if (stripped || variable.address - at >= alignment) add("unnamed_data", variable.address);
    at = variable.address;
    add(binary::unqualified_name(variable.symbol), variable.address + variable.size);
  }
  add("unnamed_data", base + segment.end);
}

const Variable* Variables::find(std::string_view symbol) const {
  const auto found = by_symbol_.find(symbol);
  return found != by_symbol_.end() ? &found->second : nullptr;
}

Region* Variables::region_near(Address at) {
  const auto after = std::ranges::upper_bound(regions_, at, {}, &Region::begin);
  if (after == regions_.begin()) return &*after;
  Region& before = *std::prev(after);
  // Padding is short, and an access to it is likelier to come from what lies before.
  const bool overruns =
      after == regions_.end() || before.distance(at) <= std::max(after->distance(at), kWidestLoad);
  return overruns ? &before : &*after;
}

}  // namespace kg::amdhsa
