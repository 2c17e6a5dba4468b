// The video instructions on the halves or the bytes of a word, which CUDA's SIMD intrinsics compile to.
#include "emu/ptx/instructions/lane_function.hpp"

namespace kg::ptx {
namespace {

enum class VideoOperation : U8 { Add, Subtract, Average, Distance, Least, Greatest, Compare };

struct VideoForm {
  VideoOperation operation;
  U32 width, comparison;
  bool signs[3];  ///< Of the result and the two sources.
  bool saturates, accumulates;
};

I32 video_part(const VideoForm& form, I32 a, I32 b) {
  switch (form.operation) {
    case VideoOperation::Add:
      return a + b;
    case VideoOperation::Subtract:
      return a - b;
    case VideoOperation::Average:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case VideoOperation::Distance:
      return std::abs(a - b);
    case VideoOperation::Least:
      return std::min(a, b);
    case VideoOperation::Greatest:
      return std::max(a, b);
    case VideoOperation::Compare:
      return (form.comparison & (a < b ? kLess : a == b ? kEqual : kGreater)) != 0 ? 1 : 0;
  }
  return 0;
}

void execute_video(Warp& warp, const Instruction& instruction) {
  const auto& form = instruction.detail_as<VideoForm>();
  const I32 mask = (1 << form.width) - 1, lowest = form.signs[0] ? -(mask + 1) / 2 : 0;
  alignas(32) U32 results[kLanes] = {};
  if (form.accumulates) std::copy_n(warp.values(instruction.source(2)), kLanes, results);
  for (U32 first = 0; first < 32; first += form.width) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const auto part = [&](unsigned source) {
        const U32 word = warp.values(instruction.source(source))[lane];
        return form.signs[1 + source] ? bit_field(static_cast<I32>(word), first, form.width)
                                      : static_cast<I32>(word >> first & mask);
      };
      I32 result = video_part(form, part(0), part(1));
      if (form.saturates) result = std::clamp(result, lowest, lowest + mask);
      results[lane] += form.accumulates ? result : static_cast<U32>(result & mask) << first;
    }
  }
  warp.write(instruction.result(), results);
}

template <VideoOperation Operation>
void decode_video(Decoding& d) {
  constexpr bool kCompares = Operation == VideoOperation::Compare;
  const VideoForm form{
      Operation,
      d.opcode().ends_with('2') ? 16U : 8U,
      kCompares ? take_comparison(d) : 0,
      {!kCompares && d.take_type().is_signed(), d.take_type().is_signed(), d.take_type().is_signed()},
      d.take("sat"),
      d.take("add")};
  d.emit_typed(execute_video, kB32, {kB32, kB32, kB32}).detail = d.keep(form);
}

}  // namespace

Family video_instructions() {
  using enum VideoOperation;
  return {{"vadd2", decode_video<Add>},          {"vadd4", decode_video<Add>},
          {"vsub2", decode_video<Subtract>},     {"vsub4", decode_video<Subtract>},
          {"vavrg2", decode_video<Average>},     {"vavrg4", decode_video<Average>},
          {"vabsdiff2", decode_video<Distance>}, {"vabsdiff4", decode_video<Distance>},
          {"vmin2", decode_video<Least>},        {"vmin4", decode_video<Least>},
          {"vmax2", decode_video<Greatest>},     {"vmax4", decode_video<Greatest>},
          {"vset2", decode_video<Compare>},      {"vset4", decode_video<Compare>}};
}

}  // namespace kg::ptx
