#pragma once

#include <cstddef>
#include <vector>

namespace kg::ptx {

/// The blocks that can be reached from block 0, in a weak topological order: each loop lies in one piece and
/// starts with its head, and apart from loops a block comes before its successors.
std::vector<std::size_t> order_blocks(const std::vector<std::vector<std::size_t>>& successors);

}  // namespace kg::ptx
