#include "emu/amdgcn/dispatch.hpp"

#include <utility>

#include "emu/amdgcn/block.hpp"
#include "emu/common/block_supply.hpp"

namespace kg::amdgcn {

unsigned resident_blocks(const Arch& arch, const KernelDescriptor& kernel, unsigned threads, U64 lds_bytes) {
  const unsigned wave_size = arch.is_cdna() ? 64 : kernel.wave_size();
  const U64 waves = round_up(std::max(threads, 1U), wave_size) / wave_size;
  const U64 registers =
      round_up(U64{kernel.vector_registers(arch)} * (wave_size / arch.wave_size), arch.register_granule);
  U64 blocks = 4 * std::min<U64>(arch.waves_per_simd, arch.registers_per_simd / registers) / waves;
  const U64 lds_granule = arch.generation == Generation::Cdna4 ? 1280 : 512;
  if (lds_bytes != 0) blocks = std::min(blocks, arch.lds_per_processor / round_up(lds_bytes, lds_granule));
  // A block of several waves takes one of the processor's barriers.
  return waves == 1 ? blocks : std::min<U64>(blocks, arch.is_cdna() ? 16 : 32);
}

void run(device::Device& device, Dispatch dispatch, device::WatchedCall& watch) {
  const Arch& arch = dispatch.code->arch;
  const KernelDescriptor& kernel = dispatch.descriptor;
  Grid grid{dispatch, static_cast<U32>(kernel.lds_bytes + dispatch.shared_bytes)};
  dispatch.readers_fence = true;
  // These cards are several dies, each with an L2 cache of its own.
  dispatch.needs_write_back = arch.generation == Generation::Cdna3 || arch.generation == Generation::Cdna4;
  dispatch.two_caches_per_block = kernel.splits_blocks(arch);
  dispatch.resident_blocks =
      U64{arch.processors} *
      std::max(resident_blocks(arch, kernel, dispatch.thread_count(), grid.lds_bytes), 1U);

  BlockSupply<Block, Grid> supply(grid);
  const int usual_size =
      std::exchange(device.wave_size, arch.is_cdna() ? 64 : static_cast<int>(kernel.wave_size()));
  device.run(dispatch, watch, supply);
  device.wave_size = usual_size;
}

std::string why_host_cannot_emulate() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return "the emulator needs a processor with AVX2 and FMA";
  }
#endif
  return {};
}

}  // namespace kg::amdgcn
