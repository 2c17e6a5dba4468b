#include "emu/ptx/costs.hpp"

#include <cstdio>

namespace kg::ptx {
namespace {

class Opcode {
 public:
  explicit Opcode(const std::string& text) : text_("." + text + ".") {}

  bool is_one_of(std::initializer_list<const char*> names) const {
    return std::ranges::any_of(names, [&](const char* name) { return text_.starts_with(dotted(name)); });
  }
  bool has_one_of(std::initializer_list<const char*> modifiers) const {
    return std::ranges::any_of(modifiers,
                               [&](const char* name) { return text_.find(dotted(name)) != text_.npos; });
  }
  /// Of a shape such as m16n8k16, or 0.
  U32 products() const {
    for (std::size_t at = 0; (at = text_.find(".m", at + 1)) != text_.npos;) {
      unsigned m = 0, n = 0, k = 0;  // The decoder has already taken the shape.
      // NOLINTNEXTLINE(cert-err34-c,bugprone-unchecked-string-to-number-conversion)
      if (std::sscanf(text_.c_str() + at, ".m%un%uk%u", &m, &n, &k) == 3) return m * n * k;
    }
    return 0;
  }

 private:
  static std::string dotted(const char* name) { return std::string(".") + name + "."; }

  std::string text_;
};

/// For how long one warp's part of the product holds all of a processor's tensor cores.
U32 matrix_cycles(const Opcode& opcode, const Arch& arch) {
  constexpr U32 kGroupWarps = 4;
  U32 per_cycle = arch.is_hopper() ? 2048 : 1024;  // Products of 16-bit numbers.
  if (opcode.has_one_of({"e4m3", "e5m2", "s8", "u8", "sp"})) per_cycle *= 2;
  if (opcode.has_one_of({"s4", "u4", "b1"})) per_cycle *= 4;
  if (opcode.has_one_of({"tf32"})) per_cycle /= 2;
  if (opcode.has_one_of({"f64"})) per_cycle /= 16;
  return std::max(opcode.products() / (opcode.is_one_of({"wgmma"}) ? kGroupWarps : 1) / per_cycle, 1U);
}

device::InstructionUnit unit_of(const Opcode& opcode, const Arch& arch) {
  // The assembler folds these into the instructions that use them.
  if (opcode.is_one_of({"mov", "cvta", "ld.param", "st.param"})) return {};
  if (opcode.is_one_of({"mma", "wmma.mma", "wgmma.mma_async"}))
    return {KG_COUNT_MATRIX, matrix_cycles(opcode, arch)};
  if (opcode.is_one_of({"ex2", "lg2", "sin", "cos", "tanh", "rcp", "rsqrt", "sqrt", "div", "rem"}))
    return {KG_COUNT_SPECIAL};
  if (opcode.is_one_of({"ld", "ldu", "st", "atom", "red", "cp", "ldmatrix", "stmatrix", "wmma", "shfl"}))
    return {KG_COUNT_MEMORY};
  return {KG_COUNT_VECTOR};
}

/// A wide access takes half the turns if the lanes all share their addresses in pairs.
bool is_in_pairs(const Places& places, unsigned distance) {
  return lanes_where([&](U32 lane) {
           const U32 other = lane ^ distance;
           return (places.shared >> lane & places.shared >> other & 1) != 0 &&
                  places.at[lane] != places.at[other];
         }) == 0;
}

}  // namespace

void count_instruction(const Warp& warp, const Instruction& instruction) {
  if (!instruction.is_counted) return;
  warp.launch().counter->add_instruction(instruction.site, kLanes - std::popcount(warp.lanes), [&] {
    return unit_of(Opcode(warp.module().opcode_at(instruction.site)), warp.module().arch);
  });
}

void count_access(const Warp& warp, const Access& access, const Places& places) {
  constexpr unsigned kSectorBytes = 32, kBanks = 32;
  device::CostCounter& counter = *warp.launch().counter;
  const auto of = [&](Lanes lanes) {
    return device::CountedAccess{access.site, lanes, places.at, access.bytes};
  };
  counter.add_global(of(places.global), kSectorBytes);
  if (places.local != 0) counter.add_spill(of(places.local));
  if (places.shared == 0) return;
  if (access.by_lane) return counter.add_shared_rows(of(places.shared));
  const bool is_paired = access.bytes > 4 && (is_in_pairs(places, 1) || is_in_pairs(places, 2));
  counter.add_shared(of(places.shared),
                     device::BankLayout::of_neighbours(kBanks, access.bytes, is_paired ? 2 : 1));
}

}  // namespace kg::ptx
