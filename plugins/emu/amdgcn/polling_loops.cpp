#include "emu/amdgcn/polling_loops.hpp"

#include <algorithm>
#include <bitset>

namespace kg::amdgcn {
namespace {

constexpr std::size_t kLongestLoop = 32;

/// A `while` loop is compiled with its first test before it. That load is the same as `poll`.
void mark_first_poll(std::span<Instruction* const> before, const Instruction& poll) {
  const auto is_read_by_poll = [&](RegisterUse use) {
    return std::ranges::count(poll.reads(), use.reg, &RegisterUse::reg) > 0;
  };
  for (std::size_t back = 1; back <= std::min(before.size(), kLongestLoop); ++back) {
    Instruction& earlier = *before[before.size() - back];
    if (earlier.is(kWritesMemory | kHasEffect) || std::ranges::any_of(earlier.writes(), is_read_by_poll))
      return;
    if (earlier.first_word == poll.first_word &&
        std::ranges::equal(earlier.reads(), poll.reads(), {}, &RegisterUse::reg, &RegisterUse::reg)) {
      earlier.polls = true;
      return;
    }
  }
}

}  // namespace

void mark_polling_loads(std::span<Instruction* const> before, std::span<Instruction* const> loop) {
  if (loop.size() > kLongestLoop) return;
  std::bitset<kRegisterCount> varies;
  for (const Instruction* instruction : loop) {
    if (instruction->is(kWritesMemory | kHasEffect)) return;
    for (const RegisterUse& written : instruction->writes()) varies.set(written.reg);
  }
  for (Instruction* instruction : loop) {
    const bool reads_varying =
        std::ranges::any_of(instruction->reads(), [&](RegisterUse use) { return varies[use.reg]; });
    const bool loads = instruction->is(kMemory);
    if (loads && !reads_varying) {
      instruction->polls = true;
      mark_first_poll(before, *instruction);
    }
    for (const RegisterUse& written : instruction->writes()) varies[written.reg] = loads || reads_varying;
  }
}

}  // namespace kg::amdgcn
