// The registers that a wave starts with. See "Initial Kernel Execution State" in LLVM's User Guide for AMDGPU
// Backend.
#include "emu/amdgcn/block.hpp"

namespace kg::amdgcn {
namespace {

/// Firmware that preloads arguments skips the code that would load them.
constexpr U32 kPreloadPrologueBytes = 256;

constexpr RegisterState kNeverWritten{.undefined = ~LaneMask{0}};

void define(Wave& wave, Register reg, U32 value) {
  wave.scalars[reg] = value;
  wave.states[reg] = {};
}

void define_user_registers(Wave& wave, const Dispatch& dispatch) {
  const KernelDescriptor& kernel = dispatch.descriptor;
  const auto arguments = reinterpret_cast<Address>(dispatch.arguments.data());
  Register next = 0;
  const auto add = [&](unsigned property, std::initializer_list<U64> pairs) {
    if ((kernel.properties >> property & 1) == 0) return;
    for (const U64 pair : pairs) {
      define(wave, next++, pair);
      define(wave, next++, pair >> 32);
    }
  };
  // Scratch is a buffer at address 0 that is swizzled, and that adds the lane's number to each index.
  add(0, {U64{1} << 63, U64{1} << (32 + 23) | UINT32_MAX});
  add(1, {arguments + dispatch.packet_offset});
  add(2, {0});  // The queue, which these archs need only under code objects older than version 4.
  add(3, {arguments});
  add(4, {0});  // The dispatch's number.
  add(5, {0});  // The base of flat scratch.
  if ((kernel.properties >> 6 & 1) != 0) define(wave, next++, dispatch.scratch_bytes);

  const std::size_t words = dispatch.arguments.size() * sizeof(Dispatch::ArgumentLine) / 4;
  const std::size_t first = kernel.kernarg_preload >> 7;
  for (std::size_t i = first; i < first + (kernel.kernarg_preload & 0x7F) && i < words && next < 32; ++i) {
    define(wave, next++, reinterpret_cast<const U32*>(arguments)[i]);
  }
}

void define_system_registers(Wave& wave, const Dispatch& dispatch, unsigned number,
                             const U32 (&block_index)[3]) {
  const U32 rsrc2 = dispatch.descriptor.rsrc2;
  Register next = rsrc2 >> 1 & 31;
  for (int axis = 0; axis < 3; ++axis) {
    if ((rsrc2 >> (7 + axis) & 1) != 0) define(wave, next++, block_index[axis]);
  }
  const U32 waves = (dispatch.thread_count() + wave.size - 1) / wave.size;
  if ((rsrc2 >> 10 & 1) != 0) define(wave, next++, (number == 0 ? 1U << 31 : 0) | number << 20 | waves);
  if ((rsrc2 & 1) != 0 && wave.arch().generation == Generation::Cdna2) define(wave, next, 0);  // Its scratch.

  if (wave.arch().generation != Generation::Rdna4) return;
  define(wave, kFirstTemporary + 7, block_index[1] | block_index[2] << 16);
  define(wave, kFirstTemporary + 8, number << 25);
  define(wave, kFirstTemporary + 9, block_index[0]);
}

void define_thread_indices(Wave& wave, const Dispatch& dispatch, unsigned number) {
  const U32 axes = dispatch.descriptor.rsrc2 >> 11 & 3;
  const U32 first = number * wave.size, width = dispatch.block[0], height = dispatch.block[1];
  U32 x = first % width, y = first / width % height, z = first / width / height;
  U32* const packed = wave.row(kFirstVector);
  for (unsigned lane = 0; lane < wave.size; ++lane) {
    packed[lane] = x | (axes >= 1 ? y << 10 : 0) | (axes >= 2 ? z << 20 : 0);
    if (++x < width) continue;
    x = 0;
    if (++y < height) continue;
    y = 0;
    ++z;
  }
  wave.states[kFirstVector] = {};
}

}  // namespace

void Wave::start(unsigned number, const U32 (&block_index)[3]) {
  const Dispatch& dispatch = owner().dispatch();
  const KernelDescriptor& kernel = dispatch.descriptor;
  size = block->launch->wave_size;
  all_lanes = ~LaneMask{0} >> (64 - size);
  block->start_thread(*this, number * size);

  const unsigned registers = kernel.vector_registers(arch());
  vector_count =
      std::min(arch().is_cdna() ? std::min(((kernel.rsrc3 & 63) + 1) * 4, registers) : registers, 256U);
  accumulator_count = std::min(registers - vector_count, 256U);
  // All ones is NaN in every float type, and is the same in every run.
  std::memset(scalars, 0xFF, sizeof scalars);
  std::fill_n(states, kExec, kNeverWritten);
  for (const auto& [first, count] :
       {std::pair(kFirstVector, vector_count), {kFirstAccumulator, accumulator_count}}) {
    std::memset(row(first), 0xFF, count * kRow * sizeof(U32));
    std::fill_n(states + first, count, kNeverWritten);
  }
  states[kAlwaysBusy].busy = static_cast<U16>(Halves::Both);

  define_user_registers(*this, dispatch);
  define_system_registers(*this, dispatch, number, block_index);
  define_thread_indices(*this, dispatch, number);
  const unsigned threads = std::min(dispatch.thread_count() - number * size, size);
  write(kExec, true, ~LaneMask{0} >> (64 - threads));
  define(*this, kScc, 0);
  mode = {(kernel.rsrc1 >> 12 & 0xFF) | (kernel.rsrc1 >> 21 & 1) << 8 | (kernel.rsrc1 >> 23 & 1) << 9 |
              (kernel.rsrc1 >> 26 & 1) << 23,
          arch().generation};

  scratch.assign(std::size_t{dispatch.scratch_bytes} * size, 0xFF);
  calls.clear();
  counters.clear();
  spin = {};
  global_reads.clear();
  lds_reads.clear();
  rehearsing = has_arrived = barrier_is_open = has_fenced = false;
  invalidated[0] = invalidated[1] = 0;
  awaited_grid_barrier.reset();

  landed_at = dispatch.kernel;
  const U64 entry = static_cast<U32>(dispatch.kernel) +
                    U64{(kernel.kernarg_preload & 0x7F) != 0 ? kPreloadPrologueBytes : 0};
  pc = owner().entry(entry);
  status = WaveStatus::Running;
}

}  // namespace kg::amdgcn
