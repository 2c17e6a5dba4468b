// mma and wmma.mma.
#include "emu/ptx/instructions/families.hpp"
#include "emu/ptx/matrix/fragment.hpp"

namespace kg::ptx {
namespace {

struct WarpProduct {
  ProductForm form;
  ProductFragments fragments;
};

template <class Bits>
void multiply_in_warp(Warp& warp, const Instruction& instruction) {
  thread_local const auto room = std::make_unique<ProductOperands<Bits>>();
  ProductOperands<Bits>& operands = *room;
  const auto& [form, fragments] = instruction.detail_as<WarpProduct>();
  require_whole_warp(warp, instruction);
  const Operand* const a = instruction.sources().data();
  fragments.a.gather(warp, a, operands.a);
  fragments.b.gather(warp, a + fragments.a.registers(), operands.b);
  fragments.c.gather(warp, a + fragments.a.registers() + fragments.b.registers(), operands.sums);
  multiply(form, operands);
  fragments.d.scatter(warp, instruction.operands, operands.sums);
}

void decode_product(Decoding& d) {
  const bool is_wmma = d.opcode() == "wmma";
  ProductForm form = take_shape(d);
  // The layouts of wmma only say how the fragments were loaded.
  const int a_layout = d.take_one_of({"row", "col"}), b_layout = d.take_one_of({"row", "col"});
  Decoding::require(is_wmma || (a_layout == 0 && b_layout == 1));
  form.d = d.take_type();
  const Type second = d.take_type();
  const std::optional<Type> third = d.take_type_if_any();
  form.a = third ? second : kF16;
  form.b = third.value_or(kF16);
  form.c = third ? d.take_type() : second;
  form.stays_finite = form.a.is_integer() && d.take("satfinite");
  form.xors_bits = d.take("popc") && d.take_one_of({"and", "xor"}) == 1;
  d.take("rn");
  Decoding::require(choose_arithmetic(form, d.kernel().module.arch, false));
  if (is_wmma && form.a.kind == Type::Kind::Tf32) form.step = 4;
  complete_shape(form);

  // A kernel has the same instruction many times over.
  const std::string key = d.kernel().module.opcode_at(d.site());
  const void*& kept = d.decoder.builder.details_by_opcode[key];
  if (kept == nullptr) kept = d.keep(WarpProduct{form, {form, is_wmma && form.m < form.n}});
  const ProductFragments& fragments = static_cast<const WarpProduct*>(kept)->fragments;

  const Type word = form.d.is_wide() ? kB64 : kB32;
  Operands sources;
  std::size_t index = 1;
  for (const Fragment* fragment : {&fragments.a, &fragments.b, &fragments.c}) {
    // wmma's fragments of halves repeat their elements.
    const Operands all = d.sources(index++, word, 0);
    Decoding::require(all.size() >= fragment->registers());
    sources.insert(sources.end(), all.begin(), all.begin() + fragment->registers());
  }
  d.emit_convergence();
  d.emit(word.is_wide() ? multiply_in_warp<U64> : multiply_in_warp<U32>,
         d.results(0, word, fragments.d.registers()), sources)
      .detail = kept;
}

void decode_wmma(Decoding& d) { d.take("mma") ? decode_product(d) : decode_matrix_transfer(d); }

}  // namespace

Family mma_instructions() { return {{"mma", decode_product}, {"wmma", decode_wmma}}; }

}  // namespace kg::ptx
