#include "emu/amdgcn/costs.hpp"

#include "emu/amdgcn/block.hpp"

namespace kg::amdgcn {
namespace {

device::InstructionUnit unit_of(const Instruction& instruction, const Arch& arch) {
  if (instruction.is(kMatrix)) {
    // A pass holds one of CDNA's four matrix cores for four cycles. RDNA's products are 16 by 16 by 16.
    const U32 on_rdna = arch.generation == Generation::Rdna3 ? 8 : 4;
    return {KG_COUNT_MATRIX, arch.is_cdna() ? instruction.wait_states : on_rdna};
  }
  if (instruction.is(kTranscendental)) return {KG_COUNT_SPECIAL};
  if (instruction.is(kVectorMemory | kLdsMemory | kLdsPermute)) return {KG_COUNT_MEMORY};
  return {instruction.is(kVectorAlu) ? KG_COUNT_VECTOR : KG_COUNT_SCALAR};
}

device::BankLayout bank_layout(const Arch& arch, unsigned bytes, Direction direction) {
  const bool reads = direction == Direction::Load;
  const bool has_more_banks = arch.generation == Generation::Cdna4 && reads && bytes > 4;
  if (!arch.is_cdna() || !reads || bytes != 16)
    return device::BankLayout::of_neighbours(has_more_banks ? 64 : 32, bytes);
  // CDNA's widest read pairs lanes 0 to 3 with 20 to 23, 4 to 7 with 16 to 19, and so on.
  constexpr LaneMask kA = 0x00F0000F, kB = 0x000F00F0, kC = 0xF0000F00, kD = 0x0F00F000;
  if (has_more_banks) return {64, {kA | kD, kB | kC, (kA | kD) << 32, (kB | kC) << 32}};
  return {32, {kA, kB, kC, kD, kA << 32, kB << 32, kC << 32, kD << 32}};
}

}  // namespace

void count_instruction(const Wave& wave, const Instruction& instruction) {
  wave.block->launch->counter->add_instruction(instruction.site, wave.size - std::popcount(wave.exec()),
                                               [&] { return unit_of(instruction, wave.arch()); });
}

void count_access(const Wave& wave, const device::CountedAccess& access, Space space, Direction direction) {
  constexpr unsigned kTransactionBytes = 64;
  device::CostCounter& counter = *wave.block->launch->counter;
  if (space == Space::Global) return counter.add_global(access, kTransactionBytes);
  if (space == Space::Scratch) return counter.add_spill(access);
  counter.add_shared(access, bank_layout(wave.arch(), access.bytes, direction));
}

}  // namespace kg::amdgcn
