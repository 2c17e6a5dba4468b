#include "emu/amdgcn/counters.hpp"

#include "device/finding_builder.hpp"
#include "device/text.hpp"
#include "emu/amdgcn/block.hpp"
#include "emu/amdgcn/memory.hpp"

namespace kg::amdgcn {
namespace {

/// One more load for each half that it writes.
U16 busy_count(Halves halves) { return static_cast<U16>(halves) & 0x0101; }

void report_early_use(Wave& wave, const Instruction& instruction, Register reg, bool is_read,
                      const Instruction& load) {
  device::FindingBuilder report(wave, instruction.site);
  if (!report.should_report(device::FindingKind::Wait, load.site)) return;
  report.add("use before its s_waitcnt",
             device::text("%s is %s by %s at %s, and no wait has covered %s at %s, which loads it",
                          register_name(reg).c_str(), is_read ? "read" : "overwritten",
                          wave.quoted(instruction.site).c_str(), report.lines().c_str(),
                          wave.quoted(load.site).c_str(), report.lines_at(load.site).c_str()));
}

}  // namespace

void Counters::issue(Wave& wave, Queue queue, InFlight issued) {
  if (wave.rehearsing) return;
  Ring& ring = ring_of(queue);
  if (ring.size() == kCapacity) complete_oldest(wave, ring);
  issued.clock = wave.block->clock;
  issued.lanes = wave.exec() | issued.instruction->extra_lanes;
  ring.entries[ring.issued++ % kCapacity] = issued;
  for (const RegisterUse& use : issued.instruction->writes())
    wave.states[use.reg].busy += busy_count(use.halves);
}

void Counters::pass_through(Wave& wave, Queue queue) {
  static const Instruction* const nothing = make_instruction([](Wave&, const Instruction&) {}).release();
  issue(wave, queue, {nothing});
}

void Counters::complete_oldest(Wave& wave, Ring& ring) {
  const InFlight& oldest = ring.at(ring.completed++);
  for (const RegisterUse& use : oldest.instruction->writes())
    wave.states[use.reg].busy -= busy_count(use.halves);
  if (oldest.effect < PendingEffect::CopyToLds) return;
  if (oldest.effect == PendingEffect::CopyToLds) return complete_copy_to_lds(wave, oldest);
  U32& written_back = wave.owner().written_back_clock;
  written_back = std::max(written_back, oldest.clock);
}

void Counters::wait(Wave& wave, Queue queue, unsigned most) {
  // Scalar loads return in any order, so only a wait for all of them says anything about one.
  if (queue == Queue::Scalar && most != 0) return;
  for (Ring& ring = ring_of(queue); ring.size() > most;) complete_oldest(wave, ring);
}

void Counters::wait_for_all(Wave& wave) {
  for (const Queue queue : {Queue::VectorLoad, Queue::VectorStore, Queue::Lds, Queue::Scalar})
    wait(wave, queue, 0);
}

void Counters::clear() {
  for (Ring& ring : rings_) ring.issued = ring.completed = 0;
}

U32 Counters::oldest(Queue queue, PendingEffect one, PendingEffect other) const {
  const Ring& ring = rings_[static_cast<int>(queue)];
  for (U32 number = ring.completed; number != ring.issued; ++number) {
    const InFlight& entry = ring.at(number);
    if (entry.lanes != 0 && (entry.effect == one || entry.effect == other)) return entry.clock;
  }
  return UINT32_MAX;
}

U32 Counters::oldest_write() const {
  using enum PendingEffect;
  return std::min(oldest(Queue::VectorLoad, GlobalWrite, GlobalWrite),
                  oldest(Queue::VectorStore, GlobalWrite, GlobalWrite));
}

device::CompletedClocks Counters::completed() const {
  using enum PendingEffect;
  return {std::min(oldest(Queue::VectorLoad, GlobalRead, GlobalWrite),
                   oldest(Queue::VectorStore, GlobalWrite, GlobalWrite)),
          oldest(Queue::Lds, LdsAccess, LdsAccess)};
}

void Counters::check_uses(Wave& wave, const Instruction& instruction) const {
  const device::LaneMask lanes = wave.exec() | instruction.extra_lanes;
  for (const RegisterUse& use : instruction.uses) {
    if (use.reg == kAlwaysBusy || (wave.states[use.reg].busy & static_cast<U16>(use.halves)) == 0) continue;
    const bool is_read = &use < instruction.uses.data() + instruction.read_count;
    const auto overlaps = [&](RegisterUse loaded) {
      return loaded.reg == use.reg && (static_cast<U16>(loaded.halves) & static_cast<U16>(use.halves)) != 0;
    };
    for (const Ring& ring : rings_) {
      for (U32 number = ring.completed; number != ring.issued; ++number) {
        const InFlight& load = ring.at(number);
        // Of two loads in one queue that keeps its order, the later one lands last.
        const auto both_are = [&](InstructionTraits kind) {
          return instruction.is(kind) && load.instruction->is(kind);
        };
        const bool lands_later = !is_read && (both_are(kVectorMemory) || both_are(kLdsMemory | kLdsPermute));
        if (lands_later || (load.lanes & lanes) == 0 ||
            std::ranges::none_of(load.instruction->writes(), overlaps))
          continue;
        return report_early_use(wave, instruction, use.reg, is_read, *load.instruction);
      }
    }
  }
}

}  // namespace kg::amdgcn
