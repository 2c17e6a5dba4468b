// Which matrix instructions each arch has.
#include <algorithm>
#include <array>

#include "emu/amdgcn/matrix/layout.hpp"

namespace kg::amdgcn {
namespace {

class FormList {
 public:
  explicit FormList(Generation generation) : generation_(generation) {
    if (generation <= Generation::Cdna4) {
      add_cdna();
    } else {
      add_rdna();
    }
  }

  const std::vector<MatrixForm>& forms() const { return forms_; }

 private:
  using enum MatrixElement;

  /// The types of an instruction's operands, and how its mnemonic spells those of A and B.
  struct Types {
    std::string name;
    MatrixElement a, b, d;
  };

  std::array<Types, 4> eight_bit_floats() const {
    const MatrixElement fp8 = generation_ == Generation::Cdna3 ? Fp8Fnuz : Fp8;
    const MatrixElement bf8 = generation_ == Generation::Cdna3 ? Bf8Fnuz : Bf8;
    return {{{"fp8_fp8", fp8, fp8, F32},
             {"fp8_bf8", fp8, bf8, F32},
             {"bf8_fp8", bf8, fp8, F32},
             {"bf8_bf8", bf8, bf8, F32}}};
  }

  MatrixForm& add(const std::string& family, const Types& types, unsigned size, unsigned k, unsigned passes,
                  unsigned blocks = 1) {
    const std::string result = types.d == I32    ? "i32"
                               : types.d == Bf16 ? "bf16"
                                                 : "f" + std::to_string(matrix::element_bits(types.d));
    std::string name = "v_" + family + "_" + result + "_";
    name += std::to_string(size) + "x" + std::to_string(size) + "x" + std::to_string(k);
    if (generation_ != Generation::Cdna2) name += blocks > 1 ? "_" + std::to_string(blocks) + "b_" : "_";
    return forms_.emplace_back(MatrixForm{name + types.name, generation_, size, size, k, blocks, types.a,
                                          types.b, types.d, passes, false, false, false});
  }

  /// The forms that compute several small products side by side.
  void add_blocked(const Types& types, unsigned k) {
    add("mfma", types, 32, k, 16, 2);
    add("mfma", types, 16, k, 8, 4);
    add("mfma", types, 4, k, 2, 16);
  }

  /// The 16 by 16 form with this k and these passes, and the 32 by 32 form that has operands of the same
  /// size.
  void add_pair(const std::string& family, const Types& types, unsigned k, unsigned passes,
                std::initializer_list<bool MatrixForm::*> traits = {}) {
    for (const unsigned times : {1U, 2U}) {
      MatrixForm& form = add(family, types, 16 * times, k / times, passes * times);
      for (const auto trait : traits) form.*trait = true;
    }
  }

  void add_cdna() {
    const Types f64{"f64", F64, F64, F64}, f32{"f32", F32, F32, F32}, f16{"f16", F16, F16, F32};
    const Types bf16{"bf16", Bf16, Bf16, F32}, i8{"i8", I8, I8, I32};
    add("mfma", f64, 16, 4, generation_ == Generation::Cdna4 ? 16 : 8);
    add("mfma", f64, 4, 4, 4, 4);
    add_blocked(f32, 1);
    add_pair("mfma", f32, 4, 8);
    if (generation_ == Generation::Cdna2) {
      for (const Types& types : {f16, i8, Types{"bf16_1k", Bf16, Bf16, F32}}) {
        add_blocked(types, 4);
        add_pair("mfma", types, 16, 8);
      }
      add_blocked(bf16, 2);
      add_pair("mfma", bf16, 8, 8);
      return;
    }

    const bool wider = generation_ == Generation::Cdna4;
    for (const Types& types : {f16, bf16, i8}) {
      const unsigned k = 256 / matrix::element_bits(types.a);
      add_blocked(types, 4);
      add_pair("mfma", types, k, 4);
      add_pair("smfmac", types, 2 * k, 4, {&MatrixForm::sparse});
      if (wider) add_pair("mfma", types, 2 * k, 4);
      if (wider) add_pair("smfmac", types, 4 * k, 4, {&MatrixForm::sparse});
    }
    for (const Types& types : eight_bit_floats()) {
      add_pair("mfma", types, 32, 4);
      add_pair("smfmac", types, 64, 4, {&MatrixForm::sparse});
      if (wider) add_pair("smfmac", types, 128, 4, {&MatrixForm::sparse});
    }
    if (wider) {
      const Types mixed{"f8f6f4", Fp8, Fp8, F32};
      add_pair("mfma", mixed, 128, 8, {&MatrixForm::mixed_format});
      add_pair("mfma_scale", mixed, 128, 8, {&MatrixForm::mixed_format, &MatrixForm::scaled});
    } else {
      add_pair("mfma", {"xf32", Xf32, Xf32, F32}, 8, 4);
    }
  }

  void add_rdna() {
    const bool fourth = generation_ == Generation::Rdna4;
    const auto add_with_sparse = [&](const Types& types, unsigned k, unsigned passes) {
      add("wmma", types, 16, k, passes);
      if (fourth) add("swmmac", types, 16, 2 * k, passes).sparse = true;
    };
    for (const Types& types : {Types{"f16", F16, F16, F32}, Types{"bf16", Bf16, Bf16, F32},
                               Types{"f16", F16, F16, F16}, Types{"bf16", Bf16, Bf16, Bf16}}) {
      add_with_sparse(types, 16, fourth ? 4 : 8);
    }
    const Types iu4{"iu4", U4, U4, I32};
    add_with_sparse({"iu8", U8, U8, I32}, 16, fourth ? 2 : 8);
    add_with_sparse(iu4, 16, fourth ? 2 : 4);
    if (!fourth) return;
    add_with_sparse(iu4, 32, 2);
    for (const Types& types : eight_bit_floats()) add_with_sparse(types, 16, 2);
  }

  Generation generation_;
  std::vector<MatrixForm> forms_;
};

const std::vector<MatrixForm>& matrix_forms_of(const Arch& arch) {
  using enum Generation;
  static const std::array lists = {FormList(Cdna2), FormList(Cdna3), FormList(Cdna4), FormList(Rdna3),
                                   FormList(Rdna4)};
  return lists[static_cast<std::size_t>(arch.generation)].forms();
}

}  // namespace

const MatrixForm* find_matrix_form(const Arch& arch, std::string_view mnemonic) {
  const std::vector<MatrixForm>& forms = matrix_forms_of(arch);
  const auto found = std::ranges::find(forms, mnemonic, &MatrixForm::mnemonic);
  return found == forms.end() ? nullptr : &*found;
}

std::vector<std::string> matrix_instructions(const Arch& arch) {
  std::vector<std::string> names;
  for (const MatrixForm& form : matrix_forms_of(arch)) names.push_back(form.mnemonic);
  return names;
}

}  // namespace kg::amdgcn
