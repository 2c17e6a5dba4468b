#include "emu/amdgcn/code.hpp"

#include <algorithm>

#include "emu/amdgcn/hazards.hpp"
#include "emu/amdgcn/matrix/matrix.hpp"
#include "emu/amdgcn/polling_loops.hpp"
#include "emu/amdgcn/wave.hpp"

namespace kg::amdgcn {
namespace {

constexpr const char* kUndecodable = "an instruction that LLVM cannot decode";

InstructionPointer make_unimplemented(const std::string& what, U32 offset) {
  InstructionPointer made =
      make_instruction([what](Wave& wave, const Instruction& self) { wave.unsupported(self.site, what); });
  made->site = static_cast<Site>(offset);
  made->traits = kHasEffect | kNeverFallsThrough;
  return made;
}

/// Where a function's last instruction leads, if it falls through. The compiler leaves that after code that
/// it takes to be unreachable.
InstructionPointer make_end_of_function(U32 last_offset) {
  InstructionPointer made = make_instruction([](Wave& wave, const Instruction& self) {
    wave.trap(self.site, "the code runs past the end of its function", "");
  });
  made->site = static_cast<Site>(last_offset);
  made->traits = kHasEffect | kNeverFallsThrough;
  return made;
}

}  // namespace

Code::Code(const Arch& arch, Address image, std::vector<FunctionRange> functions)
    : arch(arch), image(image), functions_(std::move(functions)) {
  std::ranges::sort(functions_, {},
                    [](FunctionRange function) { return std::pair(function.begin, function.end); });
}

const FunctionRange* Code::function_holding(U64 offset) const {
  const auto after = std::ranges::upper_bound(functions_, offset, {},
                                              [](FunctionRange function) { return U64{function.begin}; });
  return after != functions_.begin() && offset < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

Disassembler::Line Code::line_at(const Disassembler& disassembler, U32 offset, U32 end) const {
  return disassembler.line_at(reinterpret_cast<const void*>(image + offset), end - offset);
}

Decoding Code::start_decoding(const Disassembler::Line& line, U32 offset, unsigned wave_size,
                              DecodingState& state) const {
  if (line.bytes == 0) throw Unimplemented{kUndecodable};
  Decoding decoding(arch, wave_size, line.text, static_cast<Site>(offset), line.bytes, state);
  std::memcpy(&decoding.first_word, reinterpret_cast<const void*>(image + offset), sizeof(U32));
  return decoding;
}

void Code::decode_run(U32 offset, U32 end, unsigned wave_size, Instructions& known) {
  const Disassembler disassembler(arch, wave_size);
  std::vector<Instruction*> run;
  DecodingState state;
  do {
    const auto found = known.find(offset);
    if (found != known.end() || offset >= end) {
      run.back()->next =
          offset < end
              ? found->second.get()
              : ends_of_functions_.emplace_back(make_end_of_function(static_cast<U32>(run.back()->site)))
                    .get();
      return;
    }
    const Disassembler::Line line = line_at(disassembler, offset, end);
    InstructionPointer& made = known[offset];
    std::optional<U32> target;
    try {
      Decoding decoding = start_decoding(line, offset, wave_size, state);
      made = build_instruction(decoding);
      target = decoding.branch_target;
    } catch (const Unimplemented& missing) {
      made = make_unimplemented(missing.what, offset);
    }
    mark_hazard(arch, run, *made);
    made->watch_uses();
    if (!run.empty()) run.back()->next = made.get();
    run.push_back(made.get());
    if (target && *target <= offset) {
      const auto head = std::ranges::lower_bound(run, static_cast<Site>(*target), {}, &Instruction::site);
      if ((*head)->site == static_cast<Site>(*target))
        mark_polling_loads({run.begin(), head}, {head, run.end()});
    }
    offset += line.bytes;
  } while (!run.back()->is(kNeverFallsThrough));
}

const Instruction* Code::at(U64 offset, unsigned wave_size) {
  const FunctionRange* function = function_holding(offset);
  if (function == nullptr || offset % 4 != 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  Instructions& known = instructions_[wave_size / 64];
  if (!known.contains(offset)) decode_run(offset, function->end, wave_size, known);
  return known[offset].get();
}

std::string Code::quoted(Site site, unsigned wave_size) {
  const auto offset = static_cast<U32>(site);
  const FunctionRange* function = function_holding(offset);
  if (function == nullptr) return "an instruction";
  const std::string text = line_at(Disassembler(arch, wave_size), offset, function->end).text;
  return "`" + text.substr(0, text.find_last_not_of(' ') + 1) + "`";
}

std::set<std::string> Code::unimplemented_in(FunctionRange function) {
  const Disassembler disassembler(arch, arch.wave_size);
  std::set<std::string> names;
  DecodingState state;
  for (U32 offset = function.begin; offset < function.end;) {
    const Disassembler::Line line = line_at(disassembler, offset, function.end);
    try {
      Decoding decoding = start_decoding(line, offset, arch.wave_size, state);
      build_instruction(decoding);
    } catch (const Unimplemented& missing) {
      names.insert(missing.what);
    }
    offset += std::max<U32>(line.bytes, 4);
  }
  return names;
}

std::set<U32> Code::branch_starts_in(FunctionRange function) const {
  const Disassembler disassembler(arch, arch.wave_size);
  std::set<U32> starts;
  for (U32 offset = function.begin; offset < function.end;) {
    const Disassembler::Line line = line_at(disassembler, offset, function.end);
    const auto has = [&](const char* part) { return line.text.find(part) != std::string::npos; };
    const U32 next = offset + std::max<U32>(line.bytes, 4);
    if (has("s_cbranch_") || has("s_branch")) {
      I16 words = 0;
      std::memcpy(&words, reinterpret_cast<const void*>(image + offset), sizeof words);
      starts.insert({next, next + 4 * words});
    }
    if (has("saveexec") || has("v_cmpx_") || has(" exec,") || has(" exec_lo,")) starts.insert(next);
    offset = next;
  }
  return starts;
}

std::set<U32> branch_starts(Code& code, FunctionRange function) { return code.branch_starts_in(function); }

std::shared_ptr<Code> make_code(const Arch& arch, Address image, std::vector<FunctionRange> functions) {
  return std::make_shared<Code>(arch, image, std::move(functions));
}

std::set<std::string> unimplemented_instructions(Code& code, FunctionRange function) {
  return code.unimplemented_in(function);
}

std::vector<std::string> implemented_instructions(const Arch& arch) {
  std::vector<std::string> names = instruction_set().names();
  std::ranges::move(matrix_instructions(arch), std::back_inserter(names));
  std::ranges::sort(names);
  return names;
}

}  // namespace kg::amdgcn
