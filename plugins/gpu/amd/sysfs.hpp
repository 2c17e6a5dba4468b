// What Linux tells about an AMD card and HIP does not.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace kg::amd {

/// Whatever cannot be read is zero or empty.
class Sysfs {
 public:
  /// `bus` is the card's PCI address, as in 0000:c1:00.0.
  explicit Sysfs(const std::string& bus, const std::filesystem::path& root = "/sys");

  std::string unique_id() const;
  std::string driver_version() const;
  /// The Infinity Cache, which lies behind the L2 that HIP reports.
  std::uint64_t level3_bytes() const;
  int clock_mhz() const;
  std::string throttled() const;
  /// Those that hold memory on this card.
  int processes() const;

 private:
  std::filesystem::path root_, device_;
  std::filesystem::path node_;  ///< The card in the compute driver's topology.
};

/// The largest Infinity Cache of any card of this arch, for where the driver does not list it.
std::uint64_t known_level3_bytes(std::string_view arch);

}  // namespace kg::amd
