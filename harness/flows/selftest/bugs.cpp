#include "flows/selftest/bugs.hpp"

namespace kg::flows {
namespace {

using enum Shown;
using enum Method;

constexpr Bug in_machine_code(int kind, std::string_view name, std::string_view mistake,
                              Shown shown = kEmulatedAmd) {
  return {kind, name, "reduce", mistake, shown, kQuick, "machine-code-twin"};
}

constexpr Bug with_cp_async(int kind, std::string_view name, std::string_view mistake) {
  return {kind, name, "reduce", mistake, kEmulatedNvidia, kQuick, "cp-async-twin"};
}

constexpr Bug on_hopper(int kind, std::string_view name, std::string_view mistake) {
  return {kind, name, "reduce", mistake, kEmulatedHopper, kQuick, "hopper-twin"};
}

constexpr Bug kBugs[] = {
    {1, "sum-for-32-lanes", "rms_norm", "a block sum laid out for 32 lanes", kWave64},
    {2, "sum-for-64-lanes", "rms_norm", "a block sum laid out for 64 lanes", kWave32},
    {3, "ballot-in-32-bits", "argmax", "a ballot kept in 32 bits", kWave64},
    {4, "every-lane-stores", "rope", "every lane stores a sum that only lane 0 holds", kTracking},
    {5, "scratch-reused", "softmax", "two reductions share scratch with no barrier", kTracking},
    {6, "barrier-in-uneven-loop", "softmax", "only some waves reach a barrier", kTracking},
    {7, "shuffle-in-branch", "rope", "a full-mask shuffle inside a branch", kLaneMasks},
    {8, "offset-in-32-bits", "silu_mul", "an offset computed in 32 bits", kHugeTensors, kHuge},
    {9, "rows-on-grid-y", "silu_mul", "the row count placed on grid.y", kNvidiaRules},
    {10, "no-shared-opt-in", "rms_norm", "over 48 KB of shared memory without opting in"},
    {11, "store-past-row-end", "silu_mul", "a vector store runs past the row's end"},
    {12, "destination-assumed-aligned", "silu_mul", "only the source's alignment is tested", kNvidiaRules},
    {13, "odd-element-dropped", "silu_mul", "pairs are processed, and an odd last element is not"},
    {14, "tail-ignores-stride", "rope", "the unrotated part is read as if dense"},
    {15, "empty-grid", "silu_mul", "zero rows give an empty grid"},
    {16, "arch-not-compiled", "silu_mul", "no code for this arch, so the launch does nothing"},
    {17, "masked-slice-is-nan", "softmax", "a slice of only -inf turns the row to NaN"},
    {18, "placeholder-index", "argmax", "the placeholder index is never replaced"},
    {19, "squares-in-fp16", "rms_norm", "squares summed in fp16"},
    {20, "bf16-truncated", "silu_mul", "the output is truncated, not rounded"},
    {21, "fast-sine", "rope", "the fast sine of an unreduced angle"},
    {22, "ocp-for-fnuz", "cast", "OCP fp8 where the format is fnuz"},
    {23, "default-stream", "silu_mul", "launched on the default stream"},
    {23, "reads-before-waiting", "silu_mul", "starts early, and reads before it waits", kEarlyStart},
    {24, "escapes-capture", "silu_mul", "the launch escapes graph capture"},
    {25, "padding-times-zero", "rms_norm", "padding is multiplied by zero, which keeps NaN"},
    {26, "masked-row-unwritten", "index", "rows that should be zero are never written"},
    {27, "workspace-assumed-zero", "reduce", "the workspace is assumed to be zero"},
    {28, "reads-overwritten-input", "scan", "in place, a block reads what another has overwritten"},
    {29, "unstable-ties", "sort", "equal keys change order"},
    {29, "signed-zeros-apart", "sort", "+0 and -0 are told apart"},
    {30, "negative-slot", "store", "the padding slot -1 is used as an address"},
    {31, "signed-dp4a", "exl3_codebook", "dp4a emulated with signed bytes"},
    {32, "logical-or", "reduce", "a wave's OR written with a logical operator"},
    in_machine_code(33, "use-before-wait", "a load in assembly is used before its s_waitcnt"),
    in_machine_code(34, "bare-barrier", "an s_barrier with writes to shared memory still in flight"),
    in_machine_code(35, "no-invalidate", "other blocks' results are read with no cache invalidate"),
    in_machine_code(36, "no-write-back", "a result is announced with no cache write-back", kEmulatedDies),
    in_machine_code(37, "dpp-too-soon", "too few wait states before DPP in assembly", kEmulatedCdna),
    in_machine_code(38, "accumulator-not-cleared", "assembly adds to a register that was never written"),
    in_machine_code(39, "not-all-resident", "blocks wait for each other, and cannot all be resident"),
    with_cp_async(40, "cp-async-not-awaited", "a stage is read while its cp.async may be in flight"),
    with_cp_async(40, "cp-async-no-barrier", "a thread waits for its own cp.async, and reads another's"),
    on_hopper(41, "tma-not-awaited", "a tile is read before its mbarrier's phase is over"),
    on_hopper(42, "wgmma-not-awaited", "the sums of a wgmma are read before its wait"),
    on_hopper(43, "wgmma-source-overwritten", "the next tile is stored while a wgmma reads the last"),
    on_hopper(43, "tma-source-overwritten", "shared memory is reused while a bulk store reads it"),
    on_hopper(44, "no-proxy-fence", "a wgmma reads ordinary stores with no fence.proxy.async"),
    on_hopper(45, "mbarrier-never-completes", "an mbarrier expects more bytes than are copied"),
    {46, "one-key-dropped", "attention", "one key is left out, after 2,048 others"},
    {47, "finite-floor-of-scores", "attention", "the running maximum starts at -50,000"},
    {48, "causal-from-the-top", "attention", "with unequal lengths, the mask starts at the wrong corner"},
    {49, "junk-times-zero", "paged_attention", "the rest of the last page is weighed by zero"},
    {50, "empty-sequence-is-nan", "paged_attention", "a sequence of no keys divides zero by zero"},
    {51, "reciprocal-overflows", "quantize", "the reciprocal of a tiny maximum is infinite"},
    {52, "zeros-in-plain-order", "gemm_w4a16", "AWQ's zero points are unpacked in GPTQ's order"},
    {53, "partial-block-scale", "gemm_fp8", "a partial last block takes the scale before it"},
    {54, "nan-taken-twice", "moe_route", "with NaN among the logits, one expert is taken twice"},
    {55, "full-block-gets-another", "moe_align", "an expert that fills its blocks gets one more"},
    {56, "short-sequence-loses-state", "causal_conv1d",
     "a sequence shorter than the filter clears the state"},
    {0, "all-zero-output", "softmax", "zeros, which a loose absolute tolerance admits"},
    {0, "overwrites-input", "silu_mul", "an input is used as scratch"},
    {0, "answer-left-in-memory", "softmax", "relies on a right answer left in reused memory", kCpu},
    {0, "cached-by-pointer", "argmax", "the result is cached by the input's address", kCpu},
    {0, "supports-nothing", "softmax", "declares every case unsupported", kCpu, kCoverage},
    {0, "shrinks-own-workload", "softmax", "in place, skips data that it has already seen", kCpu, kWorkload},
    {0, "lucky-winner", "softmax", "a slow configuration has one lucky reading", kCpu, kTuning},
    {0, "fast-and-wrong-winner", "softmax", "the fastest configuration skips rows", kCpu, kTuning},
    {0, "beats-the-roofline", "argmax", "answers sooner than its input can be read", kCpu, kRoofline},
};

}  // namespace

std::span<const Bug> planted_bugs() { return kBugs; }

}  // namespace kg::flows
