// The scalar unit's arithmetic, logic and comparisons.
#include <tuple>

#include "emu/amdgcn/lane_function.hpp"
#include "emu/amdgcn/wave.hpp"
#include "emu/common/bits.hpp"

namespace kg::amdgcn {
namespace {

/// How an operation treats SCC and its operands: any of the bits below.
using ScalarForm = unsigned;
constexpr ScalarForm kSetsScc = 1 << 0, kReadsScc = 1 << 1;
constexpr ScalarForm kTestsResult = 1 << 2;  ///< SCC says whether the result is not zero.
constexpr ScalarForm kNoDestination = 1 << 3;
constexpr ScalarForm kUpdates = 1 << 4;  ///< The destination is the first source too.
constexpr ScalarForm kSignedImmediate = 1 << 5,
                     kUnsignedImmediate = 1 << 6;  ///< The last source has 16 bits.
constexpr ScalarForm kComparison = kSetsScc | kNoDestination;

using ScalarFunction = U64 (*)(U64 a, U64 b, bool& scc);

struct ScalarOperation {
  ScalarFunction function;
  ValueType first, second;
};

/// From a lambda of one or two sources, which may take `bool& scc` after two.
template <class Function>
ScalarOperation scalar_operation(Function) {
  using Parameters = typename Signature<Function>::Parameters;
  constexpr std::size_t kCount = std::tuple_size_v<Parameters>;
  using First = std::tuple_element_t<0, Parameters>;
  using Second = std::tuple_element_t<std::min<std::size_t>(kCount - 1, 1), Parameters>;
  const ScalarFunction function = [](U64 a, [[maybe_unused]] U64 b, [[maybe_unused]] bool& scc) -> U64 {
    if constexpr (kCount == 1) return Function{}(static_cast<First>(a));
    if constexpr (kCount == 2) return Function{}(static_cast<First>(a), static_cast<Second>(b));
    if constexpr (kCount == 3) return Function{}(static_cast<First>(a), static_cast<Second>(b), scc);
  };
  return {function, kValueType<First>, kCount > 1 ? kValueType<Second> : ValueType::None};
}

struct ScalarInstruction final : Instruction {
  void execute(Wave& wave) const override {
    bool scc = wave.scalars[kScc] != 0;
    U64 result = function(wave.read(a), wave.read(b), scc);
    if ((form & kNoDestination) != 0) {
      wave.scalars[kScc] = result != 0 ? 1 : 0;
      return;
    }
    if (!wide) result = static_cast<U32>(result);
    wave.write(destination, wide, result);
    wave.scalars[kScc] = ((form & kTestsResult) != 0 ? result != 0 : scc) ? 1 : 0;
  }

  ScalarFunction function = nullptr;
  ScalarSource a, b;
  ScalarForm form = 0;
  Register destination = kDiscarded;
  bool wide = false;
};

InstructionPointer build_scalar(Decoding& decoding, const ScalarOperation& operation, ScalarForm form) {
  auto made = std::make_unique<ScalarInstruction>();
  made->function = operation.function;
  made->form = form;
  if ((form & kNoDestination) == 0) {
    made->wide = decoding.operand(0).count == 2 || decoding.operand(0).kind == Operand::Kind::Null;
    made->destination = decoding.take_destination();
  }
  made->a = (form & kUpdates) != 0 ? decoding.scalar_source(decoding.operand(0), operation.first)
                                   : decoding.take_scalar(operation.first);
  if (operation.second != ValueType::None) made->b = decoding.take_scalar(operation.second);
  U64& immediate = (operation.second != ValueType::None ? made->b : made->a).constant;
  if ((form & kSignedImmediate) != 0) immediate = static_cast<I64>(static_cast<I16>(immediate));
  if ((form & kUnsignedImmediate) != 0) immediate = static_cast<U16>(immediate);
  if ((form & kReadsScc) != 0) decoding.reads(kScc, 1);
  if ((form & (kSetsScc | kTestsResult)) != 0) decoding.writes(kScc, 1);
  decoding.traits = kScalarAlu;
  return made;
}

class ScalarTable {
 public:
  explicit ScalarTable(InstructionSet& set) : set_(set) {}

  template <class Function>
  void add(std::string_view names, ScalarForm form, Function function) {
    add(names, form, scalar_operation(function));
  }
  void add(std::string_view names, ScalarForm form, ScalarOperation operation) {
    set_.add(names, [=](Decoding& decoding) { return build_scalar(decoding, operation, form); });
  }

  /// A bitwise operation in both widths, with the forms that apply it to EXEC. Each name is a stem.
  void add_logic(std::string_view stems, bool has_plain_form, U64 (*function)(U64, U64, bool&)) {
    for (const std::string_view stem : list_items(stems)) {
      for (const bool wide : {false, true}) {
        const ValueType type = wide ? ValueType::Uint64 : ValueType::Uint32;
        const auto name = [&](const char* form) {
          return "s_" + std::string(stem) + form + (wide ? "_b64" : "_b32");
        };
        if (has_plain_form) add(name(""), kTestsResult, ScalarOperation{function, type, type});
        set_.add(name("_saveexec"), [=](Decoding& d) { return build_exec_update(d, function, type, false); });
        set_.add(name("_wrexec"), [=](Decoding& d) { return build_exec_update(d, function, type, true); });
      }
    }
  }

 private:
  static InstructionPointer build_exec_update(Decoding& decoding, ScalarFunction function, ValueType type,
                                              bool saves_new) {
    const bool wide = type == ValueType::Uint64;
    const Register destination = decoding.take_destination();
    const ScalarSource source = decoding.take_scalar(type);
    decoding.writes(kExec, wide ? 2 : 1);
    decoding.writes(kScc, 1);
    decoding.traits = kScalarAlu;
    return make_instruction([=](Wave& wave, const Instruction&) {
      bool unused = false;
      const U64 before = wave.pair(kExec);
      const U64 after = function(wave.read(source), before, unused) & (wide ? ~U64{0} : UINT32_MAX);
      wave.write(kExec, wide, after);
      wave.write(destination, wide, saves_new ? after : before);
      wave.scalars[kScc] = after != 0 ? 1 : 0;
    });
  }

  InstructionSet& set_;
};

U32 with_carry(U64 sum, bool& scc) {
  scc = sum >> 32 != 0;
  return sum;
}

U32 with_overflow(I64 sum, bool& scc) {
  scc = sum != static_cast<I32>(sum);
  return sum;
}

void add_scalar_arithmetic(ScalarTable& table) {
  const auto add_signed = [](I32 a, I32 b, bool& scc) { return with_overflow(I64{a} + b, scc); };
  const auto multiply = [](U32 a, U32 b) { return a * b; };
  table.add("s_add_u32 s_add_co_u32", kSetsScc,
            [](U32 a, U32 b, bool& scc) { return with_carry(U64{a} + b, scc); });
  table.add("s_sub_u32 s_sub_co_u32", kSetsScc,
            [](U32 a, U32 b, bool& scc) { return with_carry(U64{a} - b, scc); });
  table.add("s_addc_u32 s_add_co_ci_u32", kSetsScc | kReadsScc,
            [](U32 a, U32 b, bool& scc) { return with_carry(U64{a} + b + scc, scc); });
  table.add("s_subb_u32 s_sub_co_ci_u32", kSetsScc | kReadsScc,
            [](U32 a, U32 b, bool& scc) { return with_carry(U64{a} - b - scc, scc); });
  table.add("s_add_i32 s_add_co_i32", kSetsScc, add_signed);
  table.add("s_addk_i32 s_addk_co_i32", kSetsScc | kUpdates | kSignedImmediate, add_signed);
  table.add("s_sub_i32 s_sub_co_i32", kSetsScc,
            [](I32 a, I32 b, bool& scc) { return with_overflow(I64{a} - b, scc); });
  table.add("s_add_nc_u64", 0, [](U64 a, U64 b) { return a + b; });
  table.add("s_sub_nc_u64", 0, [](U64 a, U64 b) { return a - b; });
  table.add("s_mul_u64", 0, [](U64 a, U64 b) { return a * b; });
  table.add("s_mul_i32", 0, multiply);
  table.add("s_mulk_i32", kUpdates | kSignedImmediate, multiply);
  table.add("s_mul_hi_u32", 0, [](U32 a, U32 b) { return U64{a} * b >> 32; });
  table.add("s_mul_hi_i32", 0, [](I32 a, I32 b) { return I64{a} * b >> 32; });
  table.add("s_lshl1_add_u32", kSetsScc,
            [](U32 a, U32 b, bool& scc) { return with_carry((U64{a} << 1) + b, scc); });
  table.add("s_lshl2_add_u32", kSetsScc,
            [](U32 a, U32 b, bool& scc) { return with_carry((U64{a} << 2) + b, scc); });
  table.add("s_lshl3_add_u32", kSetsScc,
            [](U32 a, U32 b, bool& scc) { return with_carry((U64{a} << 3) + b, scc); });
  table.add("s_lshl4_add_u32", kSetsScc,
            [](U32 a, U32 b, bool& scc) { return with_carry((U64{a} << 4) + b, scc); });
  table.add("s_abs_i32", kTestsResult, [](I32 a) { return std::abs(I64{a}); });
  table.add("s_absdiff_i32", kTestsResult,
            [](U32 a, U32 b) { return std::abs(I64{static_cast<I32>(a - b)}); });
  table.add("s_min_i32", kSetsScc, [](I32 a, I32 b, bool& scc) {
    scc = a < b;
    return std::min(a, b);
  });
  table.add("s_min_u32", kSetsScc, [](U32 a, U32 b, bool& scc) {
    scc = a < b;
    return std::min(a, b);
  });
  table.add("s_max_i32", kSetsScc, [](I32 a, I32 b, bool& scc) {
    scc = a >= b;
    return std::max(a, b);
  });
  table.add("s_max_u32", kSetsScc, [](U32 a, U32 b, bool& scc) {
    scc = a >= b;
    return std::max(a, b);
  });
}

/// The operations that come in 32 and in 64 bits.
template <class Bits>
void add_scalar_bit_operations(ScalarTable& table) {
  using Signed = std::make_signed_t<Bits>;
  static constexpr U32 kLast = 8 * sizeof(Bits) - 1;
  const auto add = [&](std::string_view stems, ScalarForm form, auto function) {
    for (const std::string_view stem : list_items(stems))
      table.add(std::string(stem) + (kLast == 31 ? "32" : "64"), form, function);
  };
  add("s_mov_b", 0, [](Bits a) { return a; });
  add("s_cmov_b", kReadsScc | kUpdates, [](Bits old, Bits a, bool& scc) { return scc ? a : old; });
  add("s_cselect_b", kReadsScc, [](Bits a, Bits b, bool& scc) { return scc ? a : b; });
  add("s_not_b", kTestsResult, [](Bits a) { return ~a; });
  add("s_lshl_b", kTestsResult, [](Bits a, U32 by) { return a << (by & kLast); });
  add("s_lshr_b", kTestsResult, [](Bits a, U32 by) { return a >> (by & kLast); });
  add("s_ashr_i", kTestsResult, [](Signed a, U32 by) { return a >> (by & kLast); });
  add("s_bfm_b", 0,
      [](U32 width, U32 first) { return ((Bits{1} << (width & kLast)) - 1) << (first & kLast); });
  add("s_bfe_u", kTestsResult,
      [](Bits a, U32 field) { return bit_field(a, field & kLast, field >> 16 & 127); });
  add("s_bfe_i", kTestsResult,
      [](Signed a, U32 field) { return bit_field(a, field & kLast, field >> 16 & 127); });
  add("s_brev_b", 0, [](Bits a) { return reverse_bits(a); });
  add("s_bcnt0_i32_b", kTestsResult, [](Bits a) { return std::popcount(~a); });
  add("s_bcnt1_i32_b", kTestsResult, [](Bits a) { return std::popcount(a); });
  add("s_ff0_i32_b", 0, [](Bits a) { return lowest_bit(~a); });
  add("s_ff1_i32_b s_ctz_i32_b", 0, [](Bits a) { return lowest_bit(a); });
  add("s_flbit_i32_b s_clz_i32_u", 0, [](Bits a) { return leading_zeros(a); });
  table.add(kLast == 31 ? "s_flbit_i32 s_cls_i32" : "s_flbit_i32_i64 s_cls_i32_i64", 0,
            [](Signed a) { return leading_sign_bits(a); });
  add("s_bitset0_b", kUpdates, [](Bits old, U32 bit) { return old & ~(Bits{1} << (bit & kLast)); });
  add("s_bitset1_b", kUpdates, [](Bits old, U32 bit) { return old | Bits{1} << (bit & kLast); });
  add("s_bitcmp0_b", kComparison, [](Bits a, U32 bit) { return ~a >> (bit & kLast) & 1; });
  add("s_bitcmp1_b", kComparison, [](Bits a, U32 bit) { return a >> (bit & kLast) & 1; });
  add("s_wqm_b", kTestsResult,
      [](Bits a) { return ((a | a >> 1 | a >> 2 | a >> 3) & (~Bits{0} / 15)) * 15; });
  add("s_quadmask_b", kTestsResult, [](Bits a) {
    U32 quads = 0;
    for (U32 i = 0; 4 * i < kLast; ++i) quads |= ((a >> 4 * i & 15) != 0 ? 1U : 0U) << i;
    return quads;
  });
}

void add_scalar_moves_and_logic(ScalarTable& table) {
  table.add("s_movk_i32", kSignedImmediate, [](U32 a) { return a; });
  table.add("s_cmovk_i32", kReadsScc | kUpdates | kSignedImmediate,
            [](U32 old, U32 a, bool& scc) { return scc ? a : old; });
  table.add("s_sext_i32_i8", 0, [](I32 a) { return bit_field(a, 0, 8); });
  table.add("s_sext_i32_i16", 0, [](I32 a) { return bit_field(a, 0, 16); });
  table.add("s_pack_ll_b32_b16", 0, [](U32 a, U32 b) { return pack_halves(a, b); });
  table.add("s_pack_lh_b32_b16", 0, [](U32 a, U32 b) { return pack_halves(a, b >> 16); });
  table.add("s_pack_hl_b32_b16", 0, [](U32 a, U32 b) { return pack_halves(a >> 16, b); });
  table.add("s_pack_hh_b32_b16", 0, [](U32 a, U32 b) { return pack_halves(a >> 16, b >> 16); });
  table.add("s_bitreplicate_b64_b32", 0, [](U32 a) {
    U64 doubled = 0;
    for (unsigned i = 0; i < 32; ++i) doubled |= U64{a >> i & 1} * 3 << 2 * i;
    return doubled;
  });

  table.add_logic("and", true, [](U64 a, U64 b, bool&) { return a & b; });
  table.add_logic("or", true, [](U64 a, U64 b, bool&) { return a | b; });
  table.add_logic("xor", true, [](U64 a, U64 b, bool&) { return a ^ b; });
  table.add_logic("nand", true, [](U64 a, U64 b, bool&) { return ~(a & b); });
  table.add_logic("nor", true, [](U64 a, U64 b, bool&) { return ~(a | b); });
  table.add_logic("xnor", true, [](U64 a, U64 b, bool&) { return ~(a ^ b); });
  table.add_logic("andn2 and_not1", true, [](U64 a, U64 b, bool&) { return a & ~b; });
  table.add_logic("orn2 or_not1", true, [](U64 a, U64 b, bool&) { return a | ~b; });
  table.add_logic("andn1 and_not0", false, [](U64 a, U64 b, bool&) { return ~a & b; });
  table.add_logic("orn1 or_not0", false, [](U64 a, U64 b, bool&) { return ~a | b; });
}

template <class Integer>
void add_scalar_comparisons(ScalarTable& table, const std::string& type, ScalarForm immediate) {
  const auto add = [&](const std::string& relation, auto function) {
    table.add("s_cmp_" + relation + type, kComparison, function);
    if (immediate != 0) table.add("s_cmpk_" + relation + type, kComparison | immediate, function);
  };
  add("eq", [](Integer a, Integer b) { return a == b; });
  add("lg", [](Integer a, Integer b) { return a != b; });
  if constexpr (sizeof(Integer) == 4) {
    add("gt", [](Integer a, Integer b) { return a > b; });
    add("ge", [](Integer a, Integer b) { return a >= b; });
    add("lt", [](Integer a, Integer b) { return a < b; });
    add("le", [](Integer a, Integer b) { return a <= b; });
  }
}

/// A move with M0 added to the number of its source or destination.
InstructionPointer build_relative_scalar_move(Decoding& decoding, bool indexes_source) {
  const Operand to = decoding.take(), from = decoding.take();
  const bool wide = to.count == 2;
  const ScalarSource source =
      indexes_source ? ScalarSource{}
                     : decoding.scalar_source(from, wide ? ValueType::Uint64 : ValueType::Uint32);
  decoding.reads(kM0, 1, RegisterRole::Address);
  decoding.traits = kScalarAlu | kAddressesByM0 | kHasEffect;
  return make_instruction([=](Wave& wave, const Instruction& self) {
    const U64 indexed = U64{indexes_source ? from.reg : to.reg} + wave.scalars[kM0];
    if (indexed + to.count > kVcc) wave.trap(self.site, "a register index is out of range", "");
    const auto reg = static_cast<Register>(indexed);
    const Register destination = indexes_source ? to.reg : reg;
    wave.write(destination, wide, indexes_source ? wave.pair(reg) : wave.read(source));
    for (unsigned i = 0; i < to.count; ++i) wave.states[destination + i].undefined = 0;
  });
}

}  // namespace

void add_scalar_instructions(InstructionSet& set) {
  ScalarTable table(set);
  add_scalar_arithmetic(table);
  add_scalar_bit_operations<U32>(table);
  add_scalar_bit_operations<U64>(table);
  add_scalar_moves_and_logic(table);
  add_scalar_comparisons<I32>(table, "_i32", kSignedImmediate);
  add_scalar_comparisons<U32>(table, "_u32", kUnsignedImmediate);
  add_scalar_comparisons<U64>(table, "_u64", 0);
  set.add("s_movrels_b32 s_movrels_b64", [](Decoding& d) { return build_relative_scalar_move(d, true); });
  set.add("s_movreld_b32 s_movreld_b64", [](Decoding& d) { return build_relative_scalar_move(d, false); });
}

}  // namespace kg::amdgcn
