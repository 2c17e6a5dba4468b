// A caveat is something that shaped a verdict, and that whoever reads the verdict must be told.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kg::results {

enum class CaveatKind {
  kTranslated,    ///< kernelgate translated the source from the other vendor's language.
  kReplaced,      ///< The binding's version of a function ran in place of the library's.
  kRejectedLine,  ///< ROCm would reject this line, had it not been translated.
  kWaiver,        ///< The kernel waives a kind of finding.
  kUnusedWaiver,  ///< It does, and no case needed that.
  kLooserBound,   ///< The kernel is held to a wider error bound than its op's.
  kStillCaught,   ///< The least error that such a bound still catches.
  kConvention,    ///< The kernel declares its choice in one of its op's conventions.
  kNote,          ///< The device saw something that is unusual, and harmless.
  kKnownFailure,  ///< The case failed, and the project excuses that.
  kExempt,        ///< The case could not be run, and the project excuses that.
  kEmulated,      ///< The emulator ran the machine code, and no GPU did.
  kCoverage,      ///< How much of the source ran, and what never did.
  kOther          ///< Written by a person, or by a later release.
};

/// "translated", "rejected_line" and so on.
std::string_view to_text(CaveatKind kind);
std::optional<CaveatKind> parse_caveat_kind(std::string_view text);

struct Caveat {
  CaveatKind kind = CaveatKind::kOther;
  std::string text;

  auto operator<=>(const Caveat&) const = default;
};

/// What every row of an emulated device carries.
inline Caveat emulated_caveat() {
  return {CaveatKind::kEmulated, "the compiled code ran on the emulator, not on a GPU"};
}

/// The cell of the column `caveats`: a line "KIND: TEXT" for each.
std::string caveat_cell(const std::vector<Caveat>& caveats);
std::vector<Caveat> parse_caveats(std::string_view cell);

}  // namespace kg::results
