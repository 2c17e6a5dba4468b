#include "device/shadow_page.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>

namespace kg::device {
namespace {

/// Shadows come and go with every call. Given back to malloc, they would be faulted in afresh each time.
class RecordPool {
 public:
  AccessRecord* take(std::size_t count) {
    const std::scoped_lock lock(mutex_);
    std::vector<AccessRecord*>& spare = spare_[std::countr_zero(count)];
    if (spare.empty()) return new AccessRecord[count];
    AccessRecord* records = spare.back();
    spare.pop_back();
    return records;
  }
  void give(AccessRecord* records, std::size_t count) {
    if (records == nullptr) return;
    const std::scoped_lock lock(mutex_);
    spare_[std::countr_zero(count)].push_back(records);
  }

 private:
  std::mutex mutex_;
  std::vector<AccessRecord*> spare_[std::countr_zero(ShadowPage::kBytes) + 2];
};

RecordPool& record_pool() {
  static auto* one = new RecordPool;
  return *one;
}

}  // namespace

ShadowPage ShadowPage::with_cells(int shift) {
  return {.writes = record_pool().take(kBytes >> shift),
          .cell_mask = (Address{1} << shift) - 1,
          .shift = static_cast<std::uint8_t>(shift)};
}

void ShadowPage::replace_cells(const ShadowPage& with) {
  release();
  writes = with.writes;
  reads = with.reads;
  cell_mask = with.cell_mask;
  shift = with.shift;
}

ShadowPage ShadowPage::copy(int finer) const {
  if (writes == nullptr) return {};
  ShadowPage made = with_cells(finer);
  if (reads != nullptr) made.reads = record_pool().take(2 * made.cells());
  if (finer == shift) {
    std::copy_n(writes, cells(), made.writes);
    if (reads != nullptr) std::copy_n(reads, 2 * cells(), made.reads);
    return made;
  }
  for (std::size_t i = 0; i < made.cells(); ++i) {
    const std::size_t from = i >> (shift - finer);
    made.writes[i] = writes[from];
    if (reads != nullptr) std::copy_n(reads + 2 * from, 2, made.reads + 2 * i);
  }
  return made;
}

void ShadowPage::add_reads() {
  reads = record_pool().take(2 * cells());
  std::memset(reads, 0, 2 * cells() * sizeof(AccessRecord));
}

void ShadowPage::release() {
  record_pool().give(writes, cells());
  record_pool().give(reads, 2 * cells());
  writes = reads = nullptr;
}

}  // namespace kg::device
