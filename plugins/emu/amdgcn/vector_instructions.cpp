// Builds the steps of a vector instruction from its operands and modifiers.
#include "emu/amdgcn/cross_lane.hpp"
#include "emu/amdgcn/vector_step.hpp"

namespace kg::amdgcn {
namespace {

const VectorTable& vector_table() {
  static const auto* const all = [] {
    auto* table = new VectorTable;
    for (const auto add : {add_integer_operations, add_float_operations, add_division_operations,
                           add_conversions, add_comparisons, add_dot_products})
      add(*table);
    return table;
  }();
  return *all;
}

/// The bits that an SDWA selector names: the first, and how many.
std::optional<std::pair<U8, U8>> take_selector(Decoding& decoding, std::string_view name) {
  const std::optional<std::string_view> value = decoding.text(name);
  if (!value || *value == "DWORD") return std::nullopt;
  const U8 width = value->starts_with("BYTE") ? 8 : 16;
  return std::pair<U8, U8>((value->back() - '0') * width, width);
}

void set_signs(VectorSource& source, bool absolute, bool negated) {
  const U32 sign = is_16_bits(source.type) ? 0x8000 : 0x80000000;
  if (absolute) source.keep = ~sign;
  if (negated) source.flip = sign;
}

/// `word` picks one register of a pair, for an operation on packed floats.
VectorSource make_source(Decoding& decoding, Operand operand, ValueType type, bool high_half,
                         std::optional<unsigned> word = {}) {
  VectorSource source{.type = type};
  if (word && operand.kind == Operand::Kind::InRegister) {
    operand.reg += operand.count > 1 ? *word : 0;
    operand.count = 1;
  }
  high_half |= operand.halves == Halves::High;
  if (operand.is_vector()) {
    source.vector = operand.reg;
    decoding.reads(operand.reg, is_64_bits(type) ? 2 : 1, RegisterRole::Value,
                   high_half          ? Halves::High
                   : is_16_bits(type) ? Halves::Low
                                      : Halves::Both);
  } else {
    source.scalar = decoding.scalar_source(
        operand, type, type == ValueType::Mask ? RegisterRole::Mask : RegisterRole::Value);
    if (word) source.scalar.constant >>= 32 * *word;
  }
  if (high_half) source.shift = source.width = 16;
  source.sign_extends = operand.sign_extended;
  set_signs(source, operand.absolute, operand.negated);
  return source;
}

VectorStep start_step(Decoding& decoding, const VectorOperation& operation, bool clamps) {
  VectorStep step{
      .loop = operation.function.loop, .forms = operation.forms, .immediate = operation.immediate_bits};
  step.source_count =
      std::ranges::find(operation.function.sources, ValueType::None) - operation.function.sources;
  step.result_type = operation.function.result;
  step.clamps = clamps && is_float(step.result_type);
  // On a comparison, clamp only asks for exceptions.
  if (clamps && !step.clamps && step.result_type != ValueType::Mask) {
    if (operation.clamped_loop == nullptr) decoding.reject("with clamp");
    step.loop = operation.clamped_loop;
  }
  decoding.traits |=
      operation.has(kWritesScc) || (operation.has(kWritesScalar) && !operation.has(kApproximates))
          ? kScalarAlu
          : kVectorAlu;
  if (operation.has(kApproximates)) decoding.traits |= kTranscendental;
  decoding.ignores_exec = operation.has(kWritesScalar);
  return step;
}

void note_destination(Decoding& decoding, const VectorStep& step) {
  const bool keeps_half = step.width < 32 && step.other_bits == OtherBits::Kept;
  const unsigned count = step.result_type == ValueType::Mask ? decoding.wave_size / 32
                         : is_64_bits(step.result_type)      ? 2
                                                             : 1;
  if ((step.forms & kWritesScc) != 0) return decoding.writes(kScc, 1);
  decoding.writes(step.destination, count,
                  !keeps_half       ? Halves::Both
                  : step.shift < 16 ? Halves::Low
                                    : Halves::High);
  if ((step.forms & kWritesExec) != 0) decoding.writes(kExec, count);
}

/// `selects` is op_sel, shifted so that the destination's bit is the lowest.
void place_result(Decoding& decoding, VectorStep& step, Halves halves, unsigned selects) {
  if (!is_vector(step.destination)) return;
  if ((step.forms & kWritesByte) != 0) {
    step.width = 8;
    step.shift = 8 * (decoding.number("byte_sel", selects & 3));
    step.other_bits = OtherBits::Kept;
  } else if (is_16_bits(step.result_type)) {
    step.width = 16;
    step.shift = halves == Halves::High || (selects & 1) != 0 || (step.forms & kWritesHighHalf) != 0 ? 16 : 0;
    const bool keeps =
        !decoding.arch.is_cdna() || step.source_count == 3 || (step.forms & kKeepsOtherHalf) != 0;
    step.other_bits = keeps || step.shift != 0 ? OtherBits::Kept : OtherBits::Cleared;
  }
  if (const auto selector = take_selector(decoding, "dst_sel")) std::tie(step.shift, step.width) = *selector;
  if (const auto unused = decoding.text("dst_unused")) {
    const bool selected = decoding.text("dst_sel") != "DWORD";
    step.other_bits = !selected || *unused == "UNUSED_PAD" ? OtherBits::Cleared
                      : *unused == "UNUSED_SEXT"           ? OtherBits::SignExtended
                                                           : OtherBits::Kept;
  }
  if (step.shift != 0) decoding.traits |= kShiftsResult;
}

void take_dot_modifiers(Decoding& decoding, VectorStep& step) {
  const unsigned low = decoding.bits("neg_lo"), high = decoding.bits("neg_hi");
  for (const VectorSource& packed : std::span(step.sources, 2)) {
    if (packed.keep != ~U32{0} || packed.flip != 0) decoding.reject("with abs or neg on a packed source");
  }
  if (is_16_bits(step.result_type)) return;
  const unsigned swaps_low = decoding.bits("op_sel") & 3, swaps_high = ~decoding.bits("op_sel_hi", 7) & 3;
  if ((swaps_low | swaps_high) != 0 && !decoding.syntax.mnemonic.starts_with("v_dot2_"))
    decoding.reject("with op_sel");
  if ((step.forms & kChoosesSigns) != 0) {
    step.immediate = low;
    return;
  }
  step.immediate |= swaps_low << kDotSwapsLow | swaps_high << kDotSwapsHigh | (low & 3) << kDotNegatesLow |
                    (high & 3) << kDotNegatesHigh;
  if (((low | high) & 4) != 0) set_signs(step.sources[2], (high & 4) != 0, (low & 4) != 0);
}

void take_sources(Decoding& decoding, const VectorOperation& operation, VectorStep& step,
                  const Operand& destination, unsigned op_sel) {
  const unsigned halves = operation.has(kMixesPrecision) ? decoding.bits("op_sel_hi") : 0;
  for (unsigned i = 0; i < step.source_count; ++i) {
    const ValueType type = (halves >> i & 1) != 0 ? ValueType::Float16 : operation.function.sources[i];
    const bool is_last = i + 1 == step.source_count;
    const Operand vcc{
        .kind = Operand::Kind::InRegister, .reg = kVcc, .count = static_cast<U16>(decoding.wave_size / 32)};
    const bool unnamed_mask = is_last && operation.has(kReadsVcc);
    const Operand& operand = unnamed_mask                             ? vcc
                             : is_last && operation.has(kAccumulates) ? destination
                                                                      : decoding.take();
    VectorSource& source = step.sources[i];
    source = make_source(decoding, operand, type, is_16_bits(type) && (op_sel >> i & 1) != 0);
    if (const auto selector = take_selector(decoding, i == 0 ? "src0_sel" : i == 1 ? "src1_sel" : "src2_sel"))
      std::tie(source.shift, source.width) = *selector;
  }
  if (operation.has(kReadsByte) && step.sources[0].width == 32) {
    step.sources[0].shift = 8 * decoding.number("byte_sel", op_sel & 3);
    step.sources[0].width = 8;
  }
}

VectorStep build_step(Decoding& decoding, const VectorOperation& operation) {
  VectorStep step = start_step(decoding, operation, decoding.flag("clamp"));
  const bool names_destination =
      !operation.has(kWritesScc) && (!operation.has(kWritesExec) || decoding.arch.is_cdna());
  const Operand destination = names_destination ? decoding.take() : Operand{};
  step.destination = destination.reg;
  if (operation.function.has_carry) step.carry = decoding.take_destination();

  const unsigned op_sel = decoding.bits("op_sel", operation.has(kReadsHighHalf) ? 1 : 0);
  take_sources(decoding, operation, step, destination, op_sel);
  step.dpp = Dpp::take_from(decoding);
  if (operation.has(kDotProduct)) take_dot_modifiers(decoding, step);
  if (operation.has(kHasTruthTable)) step.immediate = decoding.number("bitop3");
  if (operation.has(kReadsVcc) && is_float(step.result_type)) decoding.traits |= kDivisionFma;
  step.scale = static_cast<float>(decoding.number("mul", 1)) / static_cast<float>(decoding.number("div", 1));

  // In op_sel the destination's bit comes last, or its two bits if it is a byte.
  const std::size_t listed = list_items(decoding.text("op_sel").value_or("")).size();
  const std::size_t named_sources = step.source_count - (operation.has(kAccumulates) ? 1 : 0);
  const unsigned selects = listed <= named_sources || operation.has(kReadsByte)
                               ? 0
                               : op_sel >> (listed - (operation.has(kWritesByte) ? 2 : 1));
  place_result(decoding, step, destination.halves, selects);
  note_destination(decoding, step);
  return step;
}

InstructionPointer build_packed(Decoding& decoding, const VectorOperation& operation) {
  const bool clamps = decoding.flag("clamp"), on_halves = is_16_bits(operation.function.result);
  const Operand destination = decoding.take();
  VectorStep steps[2] = {start_step(decoding, operation, clamps), start_step(decoding, operation, clamps)};
  const unsigned selects[2] = {decoding.bits("op_sel"), decoding.bits("op_sel_hi", 7)};
  const unsigned negates[2] = {decoding.bits("neg_lo"), decoding.bits("neg_hi")};
  for (unsigned i = 0; i < steps[0].source_count; ++i) {
    const Operand& operand = operation.has(kAccumulates) && i == 2 ? destination : decoding.take();
    for (unsigned part = 0; part < 2; ++part) {
      const unsigned select = selects[part] >> i & 1;
      VectorSource& source = steps[part].sources[i];
      const ValueType type = operation.function.sources[i];
      source = on_halves ? make_source(decoding, operand, type, select != 0)
                         : make_source(decoding, operand, type, false, select);
      set_signs(source, false, (negates[part] >> i & 1) != 0);
      // RDNA's v_pk_fmac_f16 has no op_sel, and puts an inline constant in both halves.
      const bool is_inline = operand.kind == Operand::Kind::Real || operand.kind == Operand::Kind::Integer;
      if (is_inline && operation.has(kAccumulates) && !decoding.arch.is_cdna()) source.shift = 0;
    }
  }
  for (unsigned part = 0; part < 2; ++part) {
    steps[part].destination = destination.reg + (on_halves ? 0 : part);
    steps[part].dpp = Dpp::take_from(decoding);
    if (!on_halves) continue;
    steps[part].shift = 16 * part;
    steps[part].width = 16;
    steps[part].other_bits = OtherBits::Kept;
  }
  decoding.writes(destination.reg, on_halves ? 1 : 2);
  return make_vector_instruction(std::move(steps[0]), std::move(steps[1]));
}

/// The low word of the result comes from the first source, and the high word from the second.
InstructionPointer build_packed_move(Decoding& decoding) {
  const VectorOperation& move = *vector_table().by_name.at("v_mov_b32");
  const Register destination = decoding.take_destination();
  const unsigned op_sel = decoding.bits("op_sel");
  decoding.bits("op_sel_hi");
  VectorStep steps[2];
  for (unsigned part = 0; part < 2; ++part) {
    steps[part] = start_step(decoding, move, false);
    steps[part].sources[0] =
        make_source(decoding, decoding.take(), ValueType::Uint32, false, op_sel >> part & 1);
    steps[part].destination = destination + part;
  }
  return make_vector_instruction(std::move(steps[0]), std::move(steps[1]));
}

/// The line is as in "v_dual_mov_b32 v0, v1 :: v_dual_cndmask_b32 v3, v4, v5". The parser takes "::" and the
/// second mnemonic for modifiers.
InstructionPointer build_dual(Decoding& decoding) {
  const auto step_for = [&](std::string_view mnemonic) {
    const auto found = vector_table().by_name.find(std::string(mnemonic));
    if (found == vector_table().by_name.end()) decoding.reject(":: " + std::string(mnemonic));
    return build_step(decoding, *found->second);
  };
  if (decoding.syntax.modifiers.size() != 2) decoding.reject("with these operands");
  const std::string_view second = decoding.syntax.modifiers[1].name;
  decoding.ignore_modifiers();
  VectorStep first = step_for(decoding.syntax.mnemonic);
  return make_vector_instruction(std::move(first), step_for(second));
}

}  // namespace

VectorOperation& VectorTable::add(std::string_view names, const VectorOperation& operation) {
  VectorOperation& kept = operations_.emplace_back(operation);
  for (const std::string_view name : list_items(names)) by_name.emplace(name, &kept);
  return kept;
}

void add_vector_instructions(InstructionSet& set) {
  set.add("v_pk_mov_b32", build_packed_move);
  for (const auto& [name, known] : vector_table().by_name) {
    if (name.starts_with("v_dual_")) {
      set.add(name, build_dual);
      continue;
    }
    set.add(name, [&operation = *known](Decoding& decoding) {
      if (decoding.state.indexes_source || decoding.state.indexes_destination)
        return build_indexed_move(decoding);
      return operation.has(kPacked) ? build_packed(decoding, operation)
                                    : make_vector_instruction(build_step(decoding, operation));
    });
  }
}

}  // namespace kg::amdgcn
