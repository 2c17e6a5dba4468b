#include "check/outcome.hpp"

#include "loader/abi_call.hpp"

namespace kg::check {

Outcome outcome_of_exception() {
  try {
    throw;
  } catch (const Stop& stop) {
    return stop.outcome;
  } catch (const std::bad_alloc&) {
    return {Status::kSkipped, "", "too big for the host's memory"};
  } catch (const loader::CallError& error) {
    if (error.status() == KG_UNSUPPORTED) return {Status::kUnsupported, "", error.what()};
    if (error.status() == KG_OUT_OF_MEMORY) return {Status::kSkipped, "", "too big for the device's memory"};
    if (error.status() != KG_DEVICE_LOST) return {Status::kFail, "launch", "the call failed", error.what()};
    return {.status = Status::kCrash,
            .check = "device-error",
            .title = "device error",
            .detail = error.what(),
            .device_lost = true};
  }
}

}  // namespace kg::check
