// Branches, calls, traps, messages, and the hardware's own registers.
#include <atomic>

#include "device/clock.hpp"
#include "emu/amdgcn/block.hpp"

namespace kg::amdgcn {
namespace {

/// The made-up clock moves on by this much each time that a kernel reads it. The hardware's runs at 100 MHz.
constexpr U64 kNanosecondsPerReading = 10000, kNanosecondsPerTick = 10;
constexpr std::size_t kDeepestCalls = 4096;

/// Its target is decoded when it is first taken.
class Branch final : public Instruction {
 public:
  using Condition = bool (*)(const Wave&);

  Branch(Condition condition, U32 target_offset) : condition_(condition), target_offset_(target_offset) {}

  void execute(Wave& wave) const override {
    if (!condition_(wave)) return;
    const Instruction* target = target_.load(std::memory_order_acquire);
    if (target == nullptr)
      target_.store(target = &wave.instruction_at(*this, target_offset_), std::memory_order_release);
    wave.jump(*this, *target);
  }

 private:
  Condition condition_;
  U32 target_offset_;
  mutable std::atomic<const Instruction*> target_ = nullptr;
};

U32 offset_after(const Decoding& decoding) { return static_cast<U32>(decoding.site) + decoding.bytes; }

/// The operand counts words from the next instruction.
U32 take_branch_target(Decoding& decoding) {
  return offset_after(decoding) + 4 * static_cast<I16>(decoding.take().integer);
}

void add_branch(InstructionSet& set, std::string_view name, std::optional<Register> tested,
                Branch::Condition condition) {
  set.add(name, [=](Decoding& decoding) -> InstructionPointer {
    const U32 target = take_branch_target(decoding);
    decoding.branch_target = target;
    decoding.traits = kBranch | (tested ? 0 : kNeverFallsThrough);
    if (tested) decoding.reads(*tested, tested == kScc ? 1 : decoding.wave_size / 32);
    return std::make_unique<Branch>(condition, target);
  });
}

void call(Wave& wave, const Instruction& self, Register link, U64 target_offset) {
  if (wave.calls.size() == kDeepestCalls) wave.trap(self.site, "the calls never return", "");
  wave.write(link, true, wave.owner().code().image + static_cast<U32>(self.site) + 4);
  wave.calls.push_back(&self);
  wave.jump(self, wave.instruction_at(self, target_offset));
}

void add_calls(InstructionSet& set) {
  set.add("s_getpc_b64", [](Decoding& decoding) {
    decoding.traits = kScalarAlu;
    return make_instruction(
        [to = decoding.take_destination(), next = offset_after(decoding)](Wave& wave, const Instruction&) {
          wave.write(to, true, wave.owner().code().image + next);
        });
  });
  set.add("s_setpc_b64", [](Decoding& decoding) {
    decoding.traits = kBranch | kHasEffect | kNeverFallsThrough;
    return make_instruction([target = decoding.take_scalar(ValueType::Uint64, RegisterRole::Address)](
                                Wave& wave, const Instruction& self) {
      const Instruction& to = wave.instruction_at(self, wave.read(target) - wave.owner().code().image);
      if (!wave.calls.empty() && wave.calls.back()->next == &to) wave.calls.pop_back();
      wave.jump(self, to);
    });
  });
  set.add("s_swappc_b64", [](Decoding& decoding) {
    decoding.traits = kBranch | kHasEffect;
    const Register link = decoding.take_destination();
    return make_instruction([link, target = decoding.take_scalar(ValueType::Uint64, RegisterRole::Address)](
                                Wave& wave, const Instruction& self) {
      call(wave, self, link, wave.read(target) - wave.owner().code().image);
    });
  });
  set.add("s_call_b64", [](Decoding& decoding) {
    decoding.traits = kBranch | kHasEffect;
    const Register link = decoding.take_destination();
    return make_instruction([link, target = take_branch_target(decoding)](
                                Wave& wave, const Instruction& self) { call(wave, self, link, target); });
  });
}

InstructionPointer build_no_operation(Decoding& decoding) {
  while (decoding.operands_left() != 0) decoding.take();
  decoding.ignore_modifiers();
  return make_instruction([](Wave&, const Instruction&) {});
}

void serve_host(Wave& wave, const Instruction& self) {
  const Dispatch& dispatch = wave.owner().dispatch();
  // A request is made with atomics, which end a speculation.
  if (!dispatch.serve_host || wave.block->speculating) return;
  if (const std::string service = dispatch.serve_host(); !service.empty())
    wave.unsupported(self.site, service);
}

void stop_at_trap(Wave& wave, const Instruction& self) {
  wave.block->require_order();
  const Dispatch& dispatch = wave.owner().dispatch();
  const std::string message = dispatch.trap_message ? dispatch.trap_message() : "";
  wave.trap(self.site, message.empty() ? "the kernel traps" : "an assertion fails", message);
}

U64 read_clock(Wave& wave) {
  wave.block->require_order();
  SpinWatch::note_progress(wave);
  return (device::made_up_clock += kNanosecondsPerReading) / kNanosecondsPerTick;
}

InstructionPointer build_clock_reading(Decoding& decoding) {
  const bool wide = decoding.operand(0).count == 2;
  decoding.traits = kScalarAlu | kHasEffect;
  return make_instruction([wide, to = decoding.take_destination()](Wave& wave, const Instruction& self) {
    wave.write(to, wide, read_clock(wave));
    wave.counters.issue(wave, Queue::Scalar, {&self});
  });
}

void add_traps_and_messages(InstructionSet& set) {
  set.add("s_endpgm", [](Decoding& decoding) {
    build_no_operation(decoding);
    decoding.traits = kHasEffect | kNeverFallsThrough;
    return make_instruction([](Wave& wave, const Instruction&) { wave.owner().end_wave(wave); });
  });
  set.add("s_trap s_sethalt s_code_end", [](Decoding& decoding) {
    // With no debugger, the hardware goes on after a debug trap.
    constexpr I64 kDebugTrap = 3;
    const bool goes_on = decoding.syntax.mnemonic == "s_trap" && decoding.operand(0).integer == kDebugTrap;
    InstructionPointer nothing = build_no_operation(decoding);
    if (goes_on) return nothing;
    decoding.traits = kHasEffect | kNeverFallsThrough;
    return make_instruction(stop_at_trap);
  });
  set.add("s_sleep s_sleep_var", [](Decoding& decoding) {
    build_no_operation(decoding);
    return make_instruction(serve_host);
  });
  set.add("s_sendmsg", [](Decoding& decoding) {
    const std::string_view message = decoding.text("sendmsg").value_or("");
    if (message != "MSG_INTERRUPT" && message != "MSG_DEALLOC_VGPRS") decoding.reject(message);
    return message == "MSG_INTERRUPT" ? make_instruction(serve_host) : build_no_operation(decoding);
  });
  set.add("s_memtime s_memrealtime", build_clock_reading);
  set.add("s_sendmsg_rtn_b32 s_sendmsg_rtn_b64", [](Decoding& decoding) {
    // The doorbell is asked for only after a trap, so any number serves.
    const std::string_view message = decoding.text("sendmsg").value_or("");
    if (message != "MSG_RTN_GET_REALTIME" && message != "MSG_RTN_GET_DOORBELL") decoding.reject(message);
    return build_clock_reading(decoding);
  });
}

/// As in hwreg(HW_REG_MODE, 4, 2).
struct HardwareField {
  explicit HardwareField(Decoding& decoding) {
    const std::vector<std::string_view> items = list_items(decoding.text("hwreg").value_or("?"));
    name = items.front();
    if (items.size() != 3) return;
    first = parse_number(items[1]).value_or(0) & 31;
    mask = static_cast<U32>((U64{1} << parse_number(items[2]).value_or(32)) - 1) << first;
  }
  bool is(std::string_view suffix) const { return name.starts_with("HW_REG_") && name.ends_with(suffix); }

  std::string_view name;
  U32 first = 0, mask = ~U32{0};
};

InstructionPointer build_get_register(Decoding& decoding) {
  const HardwareField field(decoding);
  U32 (*read)(Wave&) = nullptr;
  if (field.is("_MODE")) read = [](Wave& wave) { return wave.mode.bits; };
  if (field.is("_SHADER_CYCLES") || field.is("_SHADER_CYCLES_LO"))
    read = [](Wave& wave) -> U32 { return read_clock(wave); };
  if (field.is("_SHADER_CYCLES_HI")) read = [](Wave& wave) -> U32 { return read_clock(wave) >> 32; };
  // Every block seems to run on the first compute unit.
  if (field.is("_HW_ID") || field.is("_HW_ID1") || field.is("_XCC_ID")) read = [](Wave&) { return U32{0}; };
  if (read == nullptr) decoding.reject("of " + std::string(field.name));
  decoding.traits = kScalarAlu | kHasEffect;
  return make_instruction(
      [read, to = decoding.take_destination(), first = field.first, mask = field.mask](
          Wave& wave, const Instruction&) { wave.scalars[to] = (read(wave) & mask) >> first; });
}

InstructionPointer build_set_mode(Decoding& decoding, U32 first, U32 mask) {
  decoding.traits = kScalarAlu | kHasEffect;
  return make_instruction(
      [=, value = decoding.take_scalar(ValueType::Uint32)](Wave& wave, const Instruction&) {
        wave.mode.bits = (wave.mode.bits & ~mask) | (wave.read(value) << first & mask);
      });
}

}  // namespace

void add_control_instructions(InstructionSet& set) {
  add_branch(set, "s_branch", std::nullopt, [](const Wave&) { return true; });
  add_branch(set, "s_cbranch_scc0", kScc, [](const Wave& wave) { return wave.scalars[kScc] == 0; });
  add_branch(set, "s_cbranch_scc1", kScc, [](const Wave& wave) { return wave.scalars[kScc] != 0; });
  add_branch(set, "s_cbranch_vccz", kVcc, [](const Wave& wave) { return wave.mask(kVcc) == 0; });
  add_branch(set, "s_cbranch_vccnz", kVcc, [](const Wave& wave) { return wave.mask(kVcc) != 0; });
  add_branch(set, "s_cbranch_execz", kExec, [](const Wave& wave) { return wave.exec() == 0; });
  add_branch(set, "s_cbranch_execnz", kExec, [](const Wave& wave) { return wave.exec() != 0; });
  add_calls(set);
  add_traps_and_messages(set);

  set.add("s_getreg_b32", build_get_register);
  set.add("s_setreg_b32 s_setreg_imm32_b32", [](Decoding& decoding) {
    const HardwareField field(decoding);
    if (!field.is("_MODE") || field.is("SCHED_MODE")) decoding.reject("of " + std::string(field.name));
    return build_set_mode(decoding, field.first, field.mask);
  });
  set.add("s_round_mode", [](Decoding& decoding) { return build_set_mode(decoding, 0, 0x0F); });
  set.add("s_denorm_mode", [](Decoding& decoding) { return build_set_mode(decoding, 4, 0xF0); });

  set.add("s_nop", [](Decoding& decoding) {
    decoding.wait_states = (decoding.operand(0).integer & 15) + 1;
    return build_no_operation(decoding);
  });
  // These only steer the hardware's scheduling, its prefetching, or caches of code and of constants.
  set.add(
      "v_nop ds_nop s_clause s_delay_alu s_wait_alu s_waitcnt_depctr s_setprio s_wakeup s_version "
      "s_set_inst_prefetch_distance s_icache_inv "
      "s_dcache_inv s_dcache_inv_vol s_dcache_wb s_dcache_wb_vol s_gl1_inv s_prefetch_data "
      "s_prefetch_data_pc_rel s_prefetch_inst s_prefetch_inst_pc_rel "
      "s_buffer_prefetch_data s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm s_waitcnt_expcnt "
      "s_wait_expcnt s_wait_samplecnt s_wait_bvhcnt",
      build_no_operation);
}

}  // namespace kg::amdgcn
