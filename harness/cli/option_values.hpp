// Checks of values that several commands take. Each throws kg::Error for bad input.
#pragma once

#include <string>

#include "table/spelling.hpp"

namespace kg::cli {

/// Of --shard, which may be empty.
table::Shard parse_shard(const std::string& text);

/// A command may run for hours, so a folder that cannot take its results is refused first.
void require_room_for_results(const std::string& out);

}  // namespace kg::cli
