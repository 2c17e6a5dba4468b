#include "emu/api/card.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <cstring>

#include "emu/amdgcn/dispatch.hpp"
#include "emu/api/api.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::api {
namespace {

constexpr int kNewestRocm = 7;

const Card* chosen_card = nullptr;

/// CUDA's driver has fewer codes than its runtime.
ErrorCode as_driver_error(ErrorCode code) {
  if (code == ErrorCode::InvalidFunction) return ErrorCode::InvalidHandle;
  return code > ErrorCode::NoMemory && code < ErrorCode::NoDevice ? ErrorCode::InvalidValue : code;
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

const std::vector<Card>& all_cards() {
  static const auto* const all = [] {
    auto* cards = new std::vector(amd_cards());
    std::ranges::copy(nvidia_cards(), std::back_inserter(*cards));
    return cards;
  }();
  return *all;
}

void choose_card(const Card& card) {
  if (chosen_card == &card) return;
  if (chosen_card != nullptr)
    throw RuntimeError{ErrorCode::NoDevice, "this process already uses " + chosen_card->device_name()};
  if (const std::string why = amdgcn::why_host_cannot_emulate(); !why.empty())
    throw RuntimeError{ErrorCode::NoDevice, why};
  chosen_card = &card;
  open_device().wave_size = static_cast<int>(card.wave_size);
  open_device().how_code_runs = "emulated";
  open_device().memory.capacity = runtime::allocations().total_bytes = card.memory_bytes;
  session().host_program.find_variable = card.variable_near;
}

const Card& card() {
  if (chosen_card != nullptr) return *chosen_card;
  const char* name = std::getenv(KG_EMU_DEVICE_VARIABLE);
  for (const Card& known : all_cards()) {
    if (name != nullptr && known.device_name() == name) choose_card(known);
  }
  require(chosen_card != nullptr, KG_EMU_DEVICE_VARIABLE " names no emulated device", ErrorCode::NoDevice);
  return *chosen_card;
}

ErrorCode call(const char* own_name, const std::function<void()>& body) {
  const char* const name = CalledAs::current_name != nullptr ? CalledAs::current_name : own_name;
  const bool is_cudas = std::strncmp(name + std::strspn(name, "_"), "cu", 2) == 0;
  const bool is_drivers = is_cudas && std::strstr(name, "cuda") == nullptr;
  // The driver's errors are not the runtime's last one. The harness still wants those of a launch.
  const ErrorCode last = runtime::Session::errors().last.code;
  const ErrorCode error = session().call(name, [&] {
    require((card().vendor == Vendor::Nvidia) == is_cudas, "the emulated device is of another vendor",
            ErrorCode::NoDevice);
    session().success_clears_error = !is_cudas && rocm_major() < 7;
    body();
  });
  const bool is_kept = session().opened_by_harness && std::strstr(name, "Launch") != nullptr;
  if (is_drivers && !is_kept) runtime::Session::errors().last.code = last;
  return is_drivers ? as_driver_error(error) : error;
}

ErrorCode refuse_call(const char* name) {
  return call(name, [&] { session().unsupported(name); });
}

void* own_function(const std::string& name) {
  Dl_info own{};
  dladdr(static_cast<const void*>(&chosen_card), &own);
  void* library = dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  void* found = dlsym(library, name.c_str());
  dlclose(library);
  return found;
}

}  // namespace kg::api
