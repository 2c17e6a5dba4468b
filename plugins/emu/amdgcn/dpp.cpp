#include "emu/amdgcn/dpp.hpp"

#include "emu/amdgcn/wave.hpp"

namespace kg::amdgcn {
namespace {

/// A row is 16 lanes. `source` gives a negative lane where there is none.
struct DppPattern {
  std::string_view name;
  int (*source)(int lane, int n);
};

constexpr DppPattern kDppPatterns[] = {
    {"row_shl", [](int lane, int n) { return lane % 16 + n < 16 ? lane + n : -1; }},
    {"row_shr", [](int lane, int n) { return lane % 16 >= n ? lane - n : -1; }},
    {"row_ror", [](int lane, int n) { return (lane & ~15) | ((lane - n) & 15); }},
    {"wave_shl", [](int lane, int) { return lane < 63 ? lane + 1 : -1; }},
    {"wave_shr", [](int lane, int) { return lane - 1; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) & 63; }},
    {"wave_ror", [](int lane, int) { return (lane - 1) & 63; }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    {"row_bcast", [](int lane, int n) { return (lane & ~n) - 1; }},
    {"row_share", [](int lane, int n) { return (lane & ~15) | n; }},
    {"row_newbcast", [](int lane, int n) { return (lane & ~15) | n; }},
    {"row_xmask", [](int lane, int n) { return lane ^ n; }},
};

}  // namespace

std::unique_ptr<Dpp> Dpp::take_from(Decoding& decoding) {
  const std::optional<std::string_view> octets = decoding.text("dpp8");
  if (!octets && !decoding.flag("row_mask")) return nullptr;
  auto made = std::make_unique<Dpp>();
  if (const auto list = octets ? octets : decoding.text("quad_perm")) {
    const std::vector<std::string_view> group = list_items(*list);
    for (unsigned lane = 0; lane < kRow; ++lane)
      made->source_[lane] = lane - lane % group.size() + parse_number(group[lane % group.size()]).value_or(0);
  } else {
    const auto* pattern = std::ranges::find_if(
        kDppPatterns, [&](const DppPattern& known) { return decoding.flag(known.name); });
    if (pattern == std::end(kDppPatterns)) decoding.reject("with this DPP pattern");
    const auto n = static_cast<int>(parse_number(decoding.text(pattern->name).value_or("")).value_or(0));
    for (int lane = 0; lane < 64; ++lane)
      made->source_[lane] = pattern->source(lane, n) < 0 ? kNoLane : pattern->source(lane, n);
  }
  const I64 rows = decoding.number("row_mask", 15), banks = decoding.number("bank_mask", 15);
  for (unsigned lane = 0; lane < kRow; ++lane)
    made->enabled_ |= static_cast<U64>(rows >> lane / 16 & banks >> lane / 4 % 4 & 1) << lane;
  made->reads_zero_ = decoding.flag("bound_ctrl") || octets.has_value();
  made->reads_inactive_ = decoding.number("fi") != 0;
  decoding.traits |= kDpp;
  return made;
}

U64 Dpp::gather(const Wave& wave, const U32* from, U32* to) const {
  const U64 readable = reads_inactive_ ? wave.all_lanes : wave.exec();
  U64 found = 0;
  for (unsigned lane = 0; lane < wave.size; ++lane) {
    const U8 source = source_[lane];
    const bool exists = source != kNoLane && (readable >> source & 1) != 0;
    to[lane] = exists ? from[source] : 0;
    found |= U64{exists} << lane;
  }
  return reads_zero_ ? enabled_ : enabled_ & found;
}

}  // namespace kg::amdgcn
