// Linked into a plugin whose host code was compiled with -fsanitize-coverage=trace-pc,trace-cmp, and compiled
// without that. It notes which blocks of code run and what they compare, for the device to take.
#include <cstdlib>

#include "coverage_services.h"

#pragma GCC visibility push(hidden)
extern "C" {
// The linker defines these two.
extern const char __ehdr_start[], _etext[];

const uint8_t kg_notes_no_comparisons = 0;
kg_host_trace kg_own_host_trace = {nullptr, nullptr, nullptr, &kg_notes_no_comparisons, 0, 0};
}

namespace {

/// A loop compares the same things again and again.
constexpr uint8_t kComparisonsOfOneSite = 2;

/// Static initialisers run first, on one thread, so this needs no lock. The pages cost nothing until used.
void start_trace() {
  kg_host_trace& trace = kg_own_host_trace;
  const size_t slots = static_cast<size_t>(_etext - __ehdr_start) / 4 + 1;
  trace.log = static_cast<uint32_t*>(std::calloc(slots, sizeof *trace.log));
  trace.comparisons =
      static_cast<kg_host_comparison*>(std::calloc(KG_HOST_TRACE_COMPARISONS, sizeof *trace.comparisons));
  trace.counts = static_cast<uint8_t*>(std::calloc(slots, 1));
  if (trace.log == nullptr || trace.comparisons == nullptr || trace.counts == nullptr) std::abort();
}

uint32_t offset_of(const void* pc) {
  return static_cast<uint32_t>(static_cast<const char*>(pc) - __ehdr_start);
}

/// Returns false if the site has already been counted `most` times.
[[gnu::always_inline]] inline bool is_below(uint32_t offset, uint8_t most) {
  const uint8_t* counts = kg_own_host_trace.counts;
  return counts == nullptr || __atomic_load_n(&counts[offset / 4], __ATOMIC_RELAXED) < most;
}

[[gnu::noinline]] void count_site(uint32_t offset) {
  kg_host_trace& trace = kg_own_host_trace;
  if (trace.counts == nullptr) start_trace();
  if (__atomic_fetch_add(&trace.counts[offset / 4], 1, __ATOMIC_RELAXED) == 0)
    trace.log[__atomic_fetch_add(&trace.log_length, 1, __ATOMIC_RELAXED)] = offset;
}

void add_comparison(uint32_t offset, int64_t left, int64_t right) {
  kg_host_trace& trace = kg_own_host_trace;
  const uint32_t index = __atomic_fetch_add(&trace.comparison_count, 1, __ATOMIC_RELAXED);
  if (index < KG_HOST_TRACE_COMPARISONS) trace.comparisons[index] = {offset, left, right};
}

[[gnu::always_inline]] inline bool takes_comparison(const void* pc) {
  if (*kg_own_host_trace.notes_comparisons == 0 || !is_below(offset_of(pc), kComparisonsOfOneSite))
    return false;
  count_site(offset_of(pc));
  return true;
}

}  // namespace

extern "C" {

void __sanitizer_cov_trace_pc() {
  const uint32_t offset = offset_of(__builtin_return_address(0));
  if (is_below(offset, 1)) count_site(offset);
}

#define KG_COMPARISON_HOOK(name, Integer)                                 \
  void __sanitizer_cov_trace_##name(Integer left, Integer right) {        \
    const void* pc = __builtin_return_address(0);                         \
    if (takes_comparison(pc)) add_comparison(offset_of(pc), left, right); \
  }
KG_COMPARISON_HOOK(cmp4, int32_t)
KG_COMPARISON_HOOK(cmp8, int64_t)
KG_COMPARISON_HOOK(const_cmp4, int32_t)
KG_COMPARISON_HOOK(const_cmp8, int64_t)

/// `cases` holds their number, the width of `value`, and then each case.
void __sanitizer_cov_trace_switch(int64_t value, const int64_t* cases) {
  const void* pc = __builtin_return_address(0);
  if (!takes_comparison(pc)) return;
  for (int64_t i = 0; i < cases[0]; ++i) add_comparison(offset_of(pc), cases[2 + i], value);
}

// Flags, characters and floats are no sizes.
void __sanitizer_cov_trace_cmp1(uint8_t, uint8_t) {}
void __sanitizer_cov_trace_cmp2(uint16_t, uint16_t) {}
void __sanitizer_cov_trace_const_cmp1(uint8_t, uint8_t) {}
void __sanitizer_cov_trace_const_cmp2(uint16_t, uint16_t) {}
void __sanitizer_cov_trace_cmpf(float, float) {}
void __sanitizer_cov_trace_cmpd(double, double) {}
}
#pragma GCC visibility pop
