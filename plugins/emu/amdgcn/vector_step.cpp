#include "emu/amdgcn/vector_step.hpp"

#include <cfenv>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "emu/amdgcn/wave.hpp"

namespace kg::amdgcn {
namespace {

/// Room for a value of 64 bits in every lane.
struct alignas(64) Rows {
  U32 words[2 * kRow];
};

struct StepResult {
  Rows value;
  alignas(64) U32 carry[kRow];
  LaneMask lanes;  ///< Those to be written.
};

template <class Change>
[[gnu::always_inline]] inline const U32* map_lanes(const Wave& wave, const U32* from, U32* to,
                                                   const Change& change) {
  each_lane(wave.size, [&](std::size_t lane) { to[lane] = change(from[lane]); });
  return to;
}

[[gnu::always_inline]] inline const U32* spread_scalar(const Wave& wave, const VectorSource& source,
                                                       U32* to) {
  const U64 value = wave.read(source.scalar);
  each_lane(wave.size, [&](std::size_t lane) { to[lane] = value; });
  if (is_64_bits(source.type)) each_lane(wave.size, [&](std::size_t lane) { to[kRow + lane] = value >> 32; });
  return to;
}

void unpack_mask(const Wave& wave, LaneMask mask, U32* to) {
  for (std::size_t first = 0; first < wave.size; first += 32, mask >>= 32) {
    const auto half = static_cast<U32>(mask);
    for (U32 i = 0; i < 32; ++i) (to + first)[i] = half >> i & 1;
  }
}

/// A half must be in its own 16 bits.
void flush_subnormals(const Wave& wave, ValueType type, U32* words) {
  if (type == ValueType::Float64) {
    return each_lane(wave.size, [&](std::size_t lane) {
      const U32 keep = (words[kRow + lane] & 0x7FF00000) != 0 ? ~0U : 0;
      words[lane] &= keep;
      words[kRow + lane] &= keep | 0x80000000;
    });
  }
  const U32 exponent = type == ValueType::Float16 ? 0x7C00 : 0x7F800000,
            sign = type == ValueType::Float16 ? 0x8000 : 0x80000000;
  map_lanes(wave, words, words, [=](U32 bits) { return (bits & exponent) != 0 ? bits : bits & sign; });
}

bool always_flushes(const VectorStep& step, ValueType type) {
  return (step.forms & kFlushesSingles) != 0 && type == ValueType::Float32;
}

[[gnu::noinline]] const U32* fetch(const Wave& wave, const VectorStep& step, unsigned index, U32* buffer,
                                   LaneMask& lanes) {
  const VectorSource& source = step.sources[index];
  const bool wide = is_64_bits(source.type);
  const U32* from = buffer;
  if (source.type == ValueType::Mask) {
    unpack_mask(wave, wave.read(source.scalar), buffer);
    return buffer;
  }
  if (source.vector == 0) {
    spread_scalar(wave, source, buffer);
  } else if (index == 0 && step.dpp != nullptr) {
    for (unsigned word = 0; word < (wide ? 2 : 1); ++word)
      lanes &= step.dpp->gather(wave, wave.row(source.vector + word), buffer + word * kRow);
  } else {
    from = wave.row(source.vector);
  }

  if (source.width < 32) {
    const U32 up = 32 - source.width - source.shift, down = 32 - source.width;
    from = source.sign_extends
               ? map_lanes(wave, from, buffer, [=](U32 bits) { return static_cast<I32>(bits << up) >> down; })
               : map_lanes(wave, from, buffer, [=](U32 bits) { return bits << up >> down; });
  }
  const bool flushes = is_float(source.type) && (step.forms & kKeepsSubnormalInputs) == 0 &&
                       (wave.mode.flushes_inputs(source.type) || always_flushes(step, source.type));
  if (source.keep != ~U32{0} || source.flip != 0 || flushes) {
    const std::size_t top = wide ? kRow : 0;
    if (wide) map_lanes(wave, from, buffer, [](U32 bits) { return bits; });
    map_lanes(wave, from + top, buffer + top,
              [keep = source.keep, flip = source.flip](U32 bits) { return (bits & keep) ^ flip; });
    from = buffer;
    if (flushes) flush_subnormals(wave, source.type, buffer);
  }
  if (source.type == ValueType::Float16)
    from = map_lanes(wave, from, buffer, [](U32 bits) { return bits_of(from_half(bits)); });
  return from;
}

template <class Float>
[[gnu::noinline]] void scale_and_clamp(const Wave& wave, Float scale, bool clamps, U32* words) {
  const bool nan_to_zero = wave.mode.clamps_nan_to_zero();
  each_lane(wave.size, [&](std::size_t lane) {
    Float value = detail::load_lane<Float>(words, lane, {}, 0);
    if (scale != 1) value = (value + 0) * scale;  // The sum makes -0 into +0.
    if (clamps && (nan_to_zero || value == value)) value = value > 0 ? std::min<Float>(value, 1) : 0;
    detail::store_lane(words, nullptr, lane, value);
  });
}

void narrow_to_halves(const Wave& wave, Rounding rounding, U32* words) {
  // A result is flushed if it is still below the normal range when it is rounded to all of a half's digits.
  for (unsigned lane = 0; wave.mode.flushes_results(ValueType::Float16) && lane < wave.size; ++lane) {
    if ((to_half(2 * as_float(words[lane]), rounding) & 0x7FFF) < 0x800) words[lane] &= 0x80000000;
  }
  if (rounding == Rounding::Nearest && !wave.mode.saturates_narrow_floats()) {
    map_lanes(wave, words, words, [](U32 bits) { return to_half(as_float(bits)); });
    return;
  }
  for (unsigned lane = 0; lane < wave.size; ++lane) {
    const float value = as_float(words[lane]);
    words[lane] = to_half(value, rounding);
    if (wave.mode.saturates_narrow_floats() && std::isfinite(value) && (words[lane] & 0x7FFF) == 0x7C00)
      --words[lane];
  }
}

Rounding rounding_of(const Wave& wave, const VectorStep& step) {
  if (!is_float(step.result_type) || (step.forms & (kRoundsToNearest | kApproximates)) != 0)
    return Rounding::Nearest;
  return wave.mode.rounding(step.result_type);
}

[[gnu::noinline]] void finish_floats(const Wave& wave, const VectorStep& step, U32* words) {
  const ValueType type = step.result_type;
  const bool flushes = wave.mode.flushes_results(type) || always_flushes(step, type);
  // Before RDNA 4, omod is ignored in IEEE mode and where subnormal results are kept.
  const bool scales = step.scale != 1 && (wave.mode.generation == Generation::Rdna4 ||
                                          (!wave.mode.is_ieee() && wave.mode.flushes_results(type)));
  if (scales) {  // It scales a result that is already rounded and flushed.
    if (type == ValueType::Float16) narrow_to_halves(wave, rounding_of(wave, step), words);
    flush_subnormals(wave, type, words);
    if (type == ValueType::Float16)
      map_lanes(wave, words, words, [](U32 bits) { return bits_of(from_half(bits)); });
  }
  if (scales || step.clamps) {
    const float scale = scales ? step.scale : 1;
    if (type == ValueType::Float64) scale_and_clamp<double>(wave, scale, step.clamps, words);
    if (type != ValueType::Float64) scale_and_clamp<float>(wave, scale, step.clamps, words);
  }
  if (type == ValueType::Float16) narrow_to_halves(wave, rounding_of(wave, step), words);
  if (flushes || scales) flush_subnormals(wave, type, words);
}

/// The host then flushes floats and doubles by the rule that `narrow_to_halves` has for halves.
void set_host_flushing([[maybe_unused]] bool on) {
#if defined(__x86_64__)
  _MM_SET_FLUSH_ZERO_MODE(on ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#endif
}

[[gnu::noinline]] void run_in_mode(const Wave& wave, const VectorStep& step, const LaneArguments& arguments) {
  constexpr int kHostModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  const Rounding rounding = rounding_of(wave, step);
  const bool flushes = (step.result_type == ValueType::Float32 || step.result_type == ValueType::Float64) &&
                       (step.forms & kKeepsSubnormalInputs) == 0 &&
                       wave.mode.flushes_results(step.result_type);
  if (rounding != Rounding::Nearest) std::fesetround(kHostModes[static_cast<int>(rounding)]);
  if (flushes) set_host_flushing(true);
  step.loop(arguments);
  if (flushes) set_host_flushing(false);
  if (rounding != Rounding::Nearest) std::fesetround(FE_TONEAREST);
}

/// Leaves the value in `to`, which is `result.value` or the destination itself.
[[gnu::always_inline]] inline void compute(const Wave& wave, const VectorStep& step, U32* to,
                                           StepResult& result) {
  Rows buffers[kMostSources];
  LaneArguments arguments;
  const bool like_host = !step.has_floats || wave.mode.is_like_host();
  const unsigned plain = like_host ? step.plain_sources : 0;
  for (unsigned i = 0; i < step.source_count; ++i) {
    const VectorSource& source = step.sources[i];
    if ((plain >> i & 1) != 0) {
      arguments.sources[i] = wave.row(source.vector);
    } else if (like_host && (step.plain_scalars >> i & 1) != 0) {
      arguments.sources[i] = spread_scalar(wave, source, buffers[i].words);
    } else {
      arguments.sources[i] = fetch(wave, step, i, buffers[i].words, result.lanes);
    }
  }
  arguments.result = to;
  arguments.carry = result.carry;
  arguments.lanes = wave.size;
  arguments.mode = wave.mode;
  arguments.immediate = step.immediate;
  if (like_host) [[likely]] {
    step.loop(arguments);
  } else {
    run_in_mode(wave, step, arguments);
  }
  if (!(like_host && step.result_is_plain) && is_float(step.result_type)) finish_floats(wave, step, to);
}

void write_result(Wave& wave, const VectorStep& step, StepResult& result) {
  U32* const words = result.value.words;
  if (step.result_type == ValueType::Mask) {
    if ((step.forms & kWritesScc) != 0) return wave.write(kScc, false, words[0]);
    const LaneMask mask = pack_mask(wave.size, words) & result.lanes;
    wave.set_mask(step.destination, mask);
    if ((step.forms & kWritesExec) != 0) wave.set_mask(kExec, mask);
    return;
  }
  if (!is_vector(step.destination)) return wave.write(step.destination, false, words[0]);
  if (step.width < 32) {
    const U32* const old = wave.row(step.destination);
    const U32 up = 32 - step.width, down = up - step.shift, field = ~U32{0} << up >> down;
    const U32 kept = step.other_bits == OtherBits::Kept ? ~field : 0;
    const U32 taken = step.other_bits == OtherBits::SignExtended ? ~U32{0} : field;
    each_lane(wave.size, [&](std::size_t lane) {
      words[lane] =
          (static_cast<U32>(static_cast<I32>(words[lane] << up) >> down) & taken) | (old[lane] & kept);
    });
  }
  wave.set_lanes(step.destination, words, result.lanes);
  if (is_64_bits(step.result_type)) wave.set_lanes(step.destination + 1, words + kRow, result.lanes);
}

struct OneStep final : Instruction {
  explicit OneStep(VectorStep step) : step(std::move(step)) {}

  void execute(Wave& wave) const override {
    StepResult result;
    result.lanes = wave.exec();
    const bool in_place = step.result_is_plain && result.lanes == wave.all_lanes;
    compute(wave, step, in_place ? wave.row(step.destination) : result.value.words, result);
    if (!in_place) write_result(wave, step, result);
    if (step.carry) wave.set_mask(*step.carry, pack_mask(wave.size, result.carry) & result.lanes);
  }

  VectorStep step;
};

struct TwoSteps final : Instruction {
  TwoSteps(VectorStep first, VectorStep second) : steps{std::move(first), std::move(second)} {}

  void execute(Wave& wave) const override {
    StepResult results[2];
    for (int i = 0; i < 2; ++i) {
      results[i].lanes = wave.exec();
      compute(wave, steps[i], results[i].value.words, results[i]);
    }
    for (int i = 0; i < 2; ++i) write_result(wave, steps[i], results[i]);
  }

  VectorStep steps[2];
};

}  // namespace

void VectorStep::plan() {
  has_floats = is_float(result_type);
  for (unsigned i = 0; i < source_count; ++i) {
    const VectorSource& source = sources[i];
    has_floats |= is_float(source.type);
    const bool changed = source.width < 32 || source.keep != ~U32{0} || source.flip != 0 ||
                         source.type == ValueType::Float16 || always_flushes(*this, source.type) ||
                         (i == 0 && dpp != nullptr);
    if (!changed && source.type != ValueType::Mask)
      (source.vector != 0 ? plain_sources : plain_scalars) |= 1U << i;
  }
  result_is_plain = is_vector(destination) && width == 32 && dpp == nullptr && !clamps && scale == 1 &&
                    result_type != ValueType::Float16 && !always_flushes(*this, result_type);
}

InstructionPointer make_vector_instruction(VectorStep step) {
  step.plan();
  return std::make_unique<OneStep>(std::move(step));
}

InstructionPointer make_vector_instruction(VectorStep first, VectorStep second) {
  first.plan();
  second.plan();
  return std::make_unique<TwoSteps>(std::move(first), std::move(second));
}

}  // namespace kg::amdgcn
