#include "device/page_table.hpp"

#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <utility>

#include "device/repeated_pattern.hpp"

namespace kg::device {
namespace {

RepeatedPattern& empty_pages() {
  static_assert(std::has_single_bit(sizeof(ShadowPage)));
  static const ShadowPage empty{};
  static auto* one = new RepeatedPattern(&empty, sizeof empty);
  return *one;
}

}  // namespace

PageTable::PageTable(PageTable&& other) noexcept
    : pages_(std::exchange(other.pages_, nullptr)),
      count_(std::exchange(other.count_, 0)),
      used_groups_(std::move(other.used_groups_)),
      whole_states_(std::move(other.whole_states_)) {}

PageTable::~PageTable() {
  if (pages_ == nullptr) return;
  for (std::size_t first = 0; first < count_; first += kGroupPages) {
    if (used_groups_[first / kGroupPages] == 0) continue;
    for (std::size_t i = first; i < std::min(first + kGroupPages, count_); ++i) pages_[i].release();
  }
  if (is_mapped()) munmap(pages_, count_ * sizeof(ShadowPage));
  if (!is_mapped()) delete[] pages_;
}

bool PageTable::is_mapped() const { return count_ * sizeof(ShadowPage) >= RepeatedPattern::kWorthMapping; }

void PageTable::create(std::size_t count) {
  count_ = count;
  used_groups_.resize(count / kGroupPages + 1);
  // A large block from calloc is untouched too.
  whole_states_.reset(static_cast<std::uint8_t*>(std::calloc(count, 1)));
  pages_ = is_mapped() ? static_cast<ShadowPage*>(empty_pages().map(count * sizeof(ShadowPage)))
                       : new ShadowPage[count];
  if (pages_ == nullptr || whole_states_ == nullptr) throw std::bad_alloc();
}

void PageTable::note_cells(std::size_t index) {
  std::atomic_ref(used_groups_[index / kGroupPages]).store(1, std::memory_order_relaxed);
}

void PageTable::set_whole_state(std::size_t index, std::uint64_t state) {
  if (has_cells(index)) pages_[index].replace_cells({});
  whole_states_[index] = static_cast<std::uint8_t>(state + 1);
}

std::optional<std::uint64_t> PageTable::whole_state(std::size_t index) const {
  if (whole_states_[index] == 0) return std::nullopt;
  return whole_states_[index] - 1;
}

}  // namespace kg::device
