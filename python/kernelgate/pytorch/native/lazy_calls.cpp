// The first call of a function that an extension was linked without. See extensions/stubs.py.
#include <c10/util/Exception.h>

namespace kg::pytorch {
namespace {

/// A stub jumps through `target`, which leads here until it is replaced.
struct Slot {
  void* target;
  const char* extension;
  const char* symbol;
};

/// It returns the function, or else null and a reason.
void* (*find_function)(const char* extension, const char* symbol, const char** reason) = nullptr;

}  // namespace

extern "C" void kernelgate_set_function_finder(decltype(find_function) finder) { find_function = finder; }

extern "C" [[gnu::visibility("hidden")]] void* kernelgate_fill_slot(void* given) {
  Slot& slot = *static_cast<Slot*>(given);
  const char* reason = "";
  void* const function = find_function(slot.extension, slot.symbol, &reason);
  TORCH_CHECK(function != nullptr, reason);
  return slot.target = function;
}

// It is entered with the slot in r11, and keeps every register that may hold an argument.
asm(R"(
  .text
  .globl kernelgate_call_lazily
  .type kernelgate_call_lazily, @function
kernelgate_call_lazily:
  .cfi_startproc
  sub $184, %rsp
  .cfi_adjust_cfa_offset 184
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\n, 16 * \n(%rsp)
  .endr
  .set kept, 128
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  mov %\register, kept(%rsp)
  .set kept, kept + 8
  .endr
  mov %r11, %rdi
  call kernelgate_fill_slot
  mov %rax, %r11
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \n(%rsp), %xmm\n
  .endr
  .set kept, 128
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  mov kept(%rsp), %\register
  .set kept, kept + 8
  .endr
  add $184, %rsp
  .cfi_adjust_cfa_offset -184
  jmp *%r11
  .cfi_endproc
)");

}  // namespace kg::pytorch
