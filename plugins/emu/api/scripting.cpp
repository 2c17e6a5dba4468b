// What the Python package needs beside the vendors' APIs. Both come from one release, so this is no stable
// interface.
#include <cstdio>

#include "device/text.hpp"
#include "emu/api/api.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::api {
namespace {

/// Kernels use only some of a test's tensors, so those may take more room than the buffers of a case.
constexpr std::uint64_t kShareOfMemory = 2;
constexpr double kMostIdleShadow = 1 << 28;

void with_session(const std::function<void()>& body) {
  const std::scoped_lock lock(session().mutex);
  body();
}

}  // namespace

/// The function's result must last until the thread next calls it.
KG_EXPORT void kernelgate_set_script_line(const char* (*function)()) { session().script_line = function; }

/// The host has written `rows` runs of the device's memory directly.
KG_EXPORT void kernelgate_mark_written(const void* first, std::uint64_t bytes, std::uint64_t rows,
                                       std::uint64_t pitch) {
  with_session([&] {
    // The host has waited, so no later launch overlaps an earlier one.
    if (session().shadow_bytes > kMostIdleShadow) {
      session().shadow_bytes = 0;
      open_device().memory.forget_accesses();
    }
    device::Region* region = open_device().region_holding(first);
    for (std::uint64_t row = 0; row < rows && region != nullptr; ++row) {
      const Address at = reinterpret_cast<Address>(first) + row * pitch;
      if (region->holds(at, bytes)) region->mark(at, bytes, device::AccessRecord::kWritten);
    }
  });
}

KG_EXPORT void kernelgate_note_kernel_of_triton(const char* name) {
  with_session([&] { session().kernels_of_triton.insert(name); });
}

/// `budget` is in seconds, and 0 for none.
KG_EXPORT void kernelgate_enter_test(const char* name, double budget) {
  with_session([&] {
    session().settle();
    session().journal.enter_test(name);
    session().budget = budget > 0 ? std::optional(budget) : std::nullopt;
    session().spent = 0;
  });
}

/// Waits for the test's work. The device can then be used again, after any finding.
KG_EXPORT void kernelgate_settle() {
  with_session([] { session().settle(); });
}

/// Whether the test can afford work on the host that would take so long, and the host can hold so many more
/// bytes.
KG_EXPORT bool kernelgate_spend(double seconds, std::uint64_t bytes, const char* what) {
  const std::scoped_lock lock(session().mutex);
  constexpr double kHostBytesPerSecond = 1e9;
  if (!open_device().admit_host_work(static_cast<std::uint64_t>(seconds * kHostBytesPerSecond))) return false;
  const std::uint64_t in_use = runtime::allocations().total_bytes - runtime::allocations().free_bytes();
  static const std::uint64_t capacity = kShareOfMemory * device::memory_capacity();
  if (bytes == 0 || !session().budget || in_use + bytes <= capacity)
    return session().spend(seconds, runtime::kHostCode, what);
  session().journal.write(
      KG_EMU_TOO_LARGE, runtime::kHostCode,
      {"", device::text("its tensors would take %lu MiB, and this machine has room for %lu",
                        (in_use + bytes) >> 20, capacity >> 20)});
  return false;
}

/// A finding that the package itself has made. It may be waived like any other.
KG_EXPORT void kernelgate_report(const char* kernel, const char* kind, const char* title, const char* where,
                                 const char* detail) {
  kg_finding finding{.size = sizeof finding, .status = KG_ERROR};
  const auto fill = [](auto& field, const char* text) { std::snprintf(field, sizeof field, "%s", text); };
  fill(finding.kind, kind);
  fill(finding.title, title);
  fill(finding.where, where);
  fill(finding.detail, detail);
  with_session([&] {
    if (!session().journal.waive(kind, kernel)) session().journal.write_finding(kernel, finding, "");
  });
}

/// In a worker, Python may use the device before the harness opens it.
KG_EXPORT void kernelgate_leave_findings_to_harness() { session().opened_by_harness = true; }

/// Writes a record of the journal. A worker has none, and takes only what could not be run.
KG_EXPORT void kernelgate_note(char record, const char* kernel, const char* a, const char* b, const char* c,
                               const char* d) {
  with_session([&] {
    if (!session().opened_by_harness) {
      session().journal.write(static_cast<kg_emu_record>(record), kernel, {a, b, c, d});
    } else if (record == KG_EMU_UNSUPPORTED) {
      open_device().findings.add({device::FindingKind::Unsupported, "not emulated", a, b});
    }
  });
}

}  // namespace kg::api
