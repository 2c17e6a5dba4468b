#include "emu/hip/card.hpp"

#include <link.h>

#include <cstdlib>
#include <cstring>

#include "emu/hip/api.hpp"
#include "emu/loader/code_object.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::hip {
namespace {

constexpr int kNewestRocm = 7;

const Card* chosen_card = nullptr;

device::Region* variable_of_any_code(Address at) {
  amdhsa::CodeObject* object = amdhsa::CodeObject::holding(at);
  return object != nullptr ? object->variable_near(at) : nullptr;
}

int note_stand_in(dl_phdr_info* library, std::size_t, void* newest) {
  constexpr const char* kStem = "/libamdhip64.so.";
  const char* name = std::strstr(library->dlpi_name, kStem);
  int& major = *static_cast<int*>(newest);
  if (name != nullptr)
    major = std::max(major, static_cast<int>(std::strtol(name + std::strlen(kStem), nullptr, 10)));
  return 0;
}

}  // namespace

int rocm_major() {
  static const int major = [] {
    int newest = 0;
    dl_iterate_phdr(note_stand_in, &newest);
    return newest != 0 ? newest : kNewestRocm;
  }();
  return major;
}

void choose_card(const Card& card) {
  if (chosen_card == &card) return;
  if (chosen_card != nullptr)
    throw RuntimeError{ErrorCode::NoDevice, "this process already uses " + chosen_card->device_name()};
  if (const std::string why = amdgcn::why_host_cannot_emulate(); !why.empty())
    throw RuntimeError{ErrorCode::NoDevice, why};
  chosen_card = &card;
  open_device().wave_size = static_cast<int>(card.arch.wave_size);
  open_device().how_code_runs = "emulated";
  open_device().memory.capacity = runtime::allocations().total_bytes = card.memory_gib << 30;
  session().host_program.find_variable = variable_of_any_code;
}

const Card& card() {
  if (chosen_card != nullptr) return *chosen_card;
  const char* name = std::getenv(KG_EMU_DEVICE_VARIABLE);
  for (const Card& known : kCards) {
    if (name != nullptr && known.device_name() == name) choose_card(known);
  }
  require(chosen_card != nullptr, KG_EMU_DEVICE_VARIABLE " names no emulated device", ErrorCode::NoDevice);
  return *chosen_card;
}

ErrorCode call(const char* name, const std::function<void()>& body) {
  return session().call(name, [&] {
    card();
    session().success_clears_error = rocm_major() < 7;
    body();
  });
}

}  // namespace kg::hip
