#include "emu/ptx/layout.hpp"

#include "emu/ptx/block_order.hpp"
#include "emu/ptx/warp.hpp"

namespace kg::ptx {
namespace {

constexpr std::size_t kNone = ~std::size_t{0};

/// Calls `visit(operand, is_written)` for each register, first for those that are read.
template <class Visit>
void for_registers(DraftInstruction& drafted, const Visit& visit) {
  Instruction& instruction = drafted.instruction;
  if (instruction.is_guarded && !instruction.guard.is_constant()) visit(instruction.guard, false);
  for (std::size_t i = drafted.operands.size(); i-- > 0;) {
    if (!drafted.operands[i].is_constant()) visit(drafted.operands[i], i < instruction.result_count);
  }
}

class Layout {
 public:
  explicit Layout(Draft draft) : draft_(std::move(draft)), uses_(draft_.registers.size()) {
    find_blocks();
    order_ = order_blocks(successors_);
    find_uses();
  }

  void write(Routine& routine) {
    for (std::size_t number = 0; number < uses_.size(); ++number) {
      if (!uses_[number].crosses_blocks) continue;
      uses_[number].place = add_rows(number);
      if (may_be_unwritten(number)) routine.maybe_unwritten.push_back(uses_[number].place);
    }
    std::vector<std::size_t> new_starts(successors_.size());
    std::vector<DraftInstruction> code;
    for (std::size_t turn = 0; turn < order_.size(); ++turn) {
      const std::size_t block = order_[turn];
      new_starts[block] = code.size();
      for (std::size_t i = starts_[block]; i < starts_[block + 1]; ++i) code.push_back(with_rows(i));
      const bool next_follows = turn + 1 < order_.size() && order_[turn + 1] == block + 1;
      if (falls_through(code.back().instruction) && !next_follows)
        code.push_back(
            {{.execute = branch, .traits = kBranches, .site = code.back().instruction.site}, {}, block + 1});
    }

    for (const DraftInstruction& drafted : code)
      routine.operands.insert(routine.operands.end(), drafted.operands.begin(), drafted.operands.end());
    routine.code.resize(code.size());
    const Operand* operands = routine.operands.data();
    for (std::size_t i = 0; i < code.size(); ++i) {
      Instruction& instruction = routine.code[i] = code[i].instruction;
      instruction.operands = operands;
      operands += code[i].operands.size();
      if (instruction.is(kBranches)) instruction.detail = &routine.code[new_starts[code[i].label]];
    }
    routine.rows = rows_;
  }

 private:
  struct Use {
    std::size_t block = kNone, last = 0;
    bool crosses_blocks = false, has_place = false;
    Operand place{};
    std::vector<std::size_t> reading_blocks, writing_blocks;  ///< By what each does with it first.
  };

  static bool falls_through(const Instruction& last) {
    return last.is_guarded || !last.is(kBranches | kEndsPath);
  }

  /// A branch's label then is the number of a block.
  void find_blocks() {
    std::vector<DraftInstruction>& code = draft_.code;
    starts_ = {0};
    for (std::size_t i = 0; i < code.size(); ++i) {
      if (code[i].instruction.is(kBranches)) starts_.push_back(draft_.labels[code[i].label]);
      if (code[i].instruction.is(kBranches | kEndsPath)) starts_.push_back(i + 1);
    }
    std::ranges::sort(starts_);
    starts_.erase(std::ranges::unique(starts_).begin(), starts_.end());
    successors_.resize(starts_.size() - 1);
    predecessors_.resize(successors_.size());
    for (std::size_t block = 0; block < successors_.size(); ++block) {
      DraftInstruction& last = code[starts_[block + 1] - 1];
      if (last.instruction.is(kBranches)) {
        last.label = std::ranges::lower_bound(starts_, draft_.labels[last.label]) - starts_.begin();
        successors_[block].push_back(last.label);
      }
      if (falls_through(last.instruction)) successors_[block].push_back(block + 1);
      for (const std::size_t next : successors_[block]) predecessors_[next].push_back(block);
    }
  }

  void find_uses() {
    for (const std::size_t block : order_) {
      for (std::size_t i = starts_[block]; i < starts_[block + 1]; ++i) {
        const bool is_guarded = draft_.code[i].instruction.is_guarded;
        for_registers(draft_.code[i], [&](Operand operand, bool is_written) {
          Use& use = uses_[operand.row()];
          const DraftRegister& drafted = draft_.registers[operand.row()];
          use.last = i;
          if (use.block == block) return;
          const bool is_replaced = is_written && (!is_guarded || drafted.is_scratch);
          use.crosses_blocks |= use.block != kNone || !is_replaced || drafted.keeps_row;
          (is_replaced ? use.writing_blocks : use.reading_blocks).push_back(use.block = block);
        });
      }
    }
  }

  /// Searches back from where it is read, for a way to the start that passes no write.
  bool may_be_unwritten(std::size_t number) {
    const Use& use = uses_[number];
    searched_for_.resize(successors_.size(), kNone);
    for (const std::size_t block : use.writing_blocks) searched_for_[block] = number;
    for (std::vector<std::size_t> pending = use.reading_blocks; !pending.empty();) {
      const std::size_t block = pending.back();
      pending.pop_back();
      if (block == 0) return true;
      for (const std::size_t earlier : predecessors_[block]) {
        if (std::exchange(searched_for_[earlier], number) != number) pending.push_back(earlier);
      }
    }
    return false;
  }

  Operand add_rows(std::size_t number) {
    const bool is_wide = draft_.registers[number].type.is_wide();
    return Operand::of_row(std::exchange(rows_, rows_ + (is_wide ? 2 : 1)), is_wide ? Operand::kWide : 0);
  }

  /// A register that lives within one block gives its rows back after its last use. They go only to another
  /// of its width, since other lanes may still be using them.
  DraftInstruction with_rows(std::size_t index) {
    DraftInstruction& drafted = draft_.code[index];
    std::vector<Operand> released;
    for_registers(drafted, [&](Operand& operand, bool) {
      Use& use = uses_[operand.row()];
      if (!use.crosses_blocks && !std::exchange(use.has_place, true)) {
        std::vector<Operand>& free = free_[operand.is_wide()];
        if (free.empty()) free.push_back(add_rows(operand.row()));
        use.place = free.back();
        free.pop_back();
      }
      if (!use.crosses_blocks && use.last == index) {
        released.push_back(use.place);
        use.last = kNone;
      }
      operand = use.place;
    });
    for (const Operand place : released) free_[place.is_wide()].push_back(place);
    return std::move(drafted);
  }

  Draft draft_;
  std::vector<Use> uses_;
  std::vector<std::size_t> starts_, order_, searched_for_;
  std::vector<std::vector<std::size_t>> successors_, predecessors_;
  std::vector<Operand> free_[2];  ///< By whether they are wide.
  std::size_t rows_ = 0;
};

}  // namespace

void lay_out(Draft draft, Routine& routine) { Layout(std::move(draft)).write(routine); }

}  // namespace kg::ptx
