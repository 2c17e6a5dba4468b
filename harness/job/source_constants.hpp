// The numbers that a kernel's source or its refusals mention, as sizes worth trying.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>

namespace kg::job {

/// The decimal integers of a text in any language, of those that could be a size.
std::set<std::int64_t> sizes_mentioned_in(std::string_view text);

}  // namespace kg::job
