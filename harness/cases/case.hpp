// A case: a value for each key of a suite, and the harness's choice of data and layout. Its name says
// all of that, so a name is enough to run it again.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "loader/plugin.hpp"

namespace kg::cases {

/// A tensor whose elements lie in another order, or further apart, as PyTorch's views do.
enum class View : std::uint8_t {
  kTransposed,  ///< Its last two dimensions are swapped in memory.
  kPermuted,    ///< The two before the last are.
  kSliced       ///< It is every second element of a wider tensor.
};

// These keys begin as no suite's key may.
inline constexpr const char* kViewKey = "kg_view";
inline constexpr const char* kOpposedKey = "kg_opposed";
inline constexpr const char* kIgnoredKey = "kg_ignored";

struct Layout {
  std::map<std::string, std::int64_t> pad;     ///< Elements added to each outer stride of a tensor.
  std::map<std::string, std::int64_t> offset;  ///< Elements by which a tensor is off its alignment.
  std::map<std::string, std::string> alias;    ///< An output, and the input that it overwrites.
  std::map<std::string, std::string> fused;    ///< A tensor, and the one whose rows its own follow.
  std::map<std::string, View> view;            ///< Only for a kernel that takes views.

  bool operator==(const Layout&) const = default;
};

struct Case {
  const loader::Suite* suite = nullptr;
  std::vector<std::int64_t> keys;  ///< For each key of the suite: a size, or the index of an option.
  std::uint32_t values = 0;        ///< One KG_VALUES_ bit, or 0 for ordinary data.
  Layout layout;
  /// An input that holds large negative integers, while the others hold positive ones.
  std::string opposed;
  bool poisons_ignored = false;  ///< The elements that the reference never reads hold NaN.

  bool has_ordinary_values() const { return values == 0 && opposed.empty() && !poisons_ignored; }
  /// "dtype=bf16 rows=7 cols=769 pad=x:1".
  std::string name() const;
  std::string text(std::size_t key) const;
};

/// Default options and typical sizes.
Case typical_case(const loader::Suite& suite);

/// Keys may come in any order, and those left out are typical. Throws kg::Error.
Case parse_case(const loader::Suite& suite, std::string_view name);

/// The least size from `size` up that the key allows, or else its largest.
std::int64_t allowed_size(const loader::Key& key, std::int64_t size);

/// The indices of the suite's keys of one KG_KEY_ kind; of both kinds of size; and of the others.
std::vector<std::size_t> keys_of_kind(const loader::Suite& suite, std::int32_t kind);
std::vector<std::size_t> size_keys(const loader::Suite& suite);
std::vector<std::size_t> option_keys(const loader::Suite& suite);

/// The name of one KG_VALUES_ bit.
std::string values_name(std::uint32_t set);

inline std::int64_t round_up(std::int64_t size, std::int64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

}  // namespace kg::cases
