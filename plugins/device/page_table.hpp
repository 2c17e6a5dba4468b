// The shadow pages of one region. Only the parts that are used cost memory.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include "device/shadow_page.hpp"

namespace kg::device {

class PageTable {
 public:
  PageTable() = default;
  PageTable(PageTable&& other) noexcept;
  PageTable& operator=(PageTable&&) = delete;
  ~PageTable();

  /// Call it once.
  void create(std::size_t count);

  ShadowPage& operator[](std::size_t index) { return pages_[index]; }
  /// Must be told of each page that is given cells, so that it releases them. Any thread may call it.
  void note_cells(std::size_t index);
  /// Whether the page has cells. It does not touch a part of the table that was never used.
  bool has_cells(std::size_t index) const {
    return used_groups_[index / kGroupPages] != 0 && pages_[index].writes != nullptr;
  }

  /// Drops the page's cells, and gives all its bytes one of AccessRecord's states.
  void set_whole_state(std::size_t index, std::uint64_t state);
  /// What `set_whole_state` last set. It counts only while the page has no cells.
  std::optional<std::uint64_t> whole_state(std::size_t index) const;

 private:
  static constexpr std::size_t kGroupPages = 128;
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  bool is_mapped() const;

  ShadowPage* pages_ = nullptr;
  std::size_t count_ = 0;
  std::vector<std::uint8_t> used_groups_;
  std::unique_ptr<std::uint8_t[], Free> whole_states_;  ///< Each is the state plus 1, or 0.
};

}  // namespace kg::device
