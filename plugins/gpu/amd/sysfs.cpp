#include "gpu/amd/sysfs.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <vector>

namespace kg::amd {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> children(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    found.push_back(at->path());
  }
  return found;
}

template <class T = std::uint64_t>
T read(const fs::path& file) {
  T value{};
  std::ifstream(file) >> value;
  return value;
}

/// A file of "name number" lines.
std::map<std::string, std::uint64_t> properties_of(const fs::path& folder) {
  std::map<std::string, std::uint64_t> all;
  std::ifstream file(folder / "properties");
  for (std::string name, rest; file >> name && std::getline(file, rest);) {
    all[name] = std::strtoull(rest.c_str(), nullptr, 10);
  }
  return all;
}

}  // namespace

Sysfs::Sysfs(const std::string& bus, const fs::path& root)
    : root_(root), device_(root / "bus/pci/devices" / bus) {
  unsigned domain = 0, number = 0, slot = 0, function = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count of fields is checked
  if (std::sscanf(bus.c_str(), "%x:%x:%x.%x", &domain, &number, &slot, &function) != 4) return;
  for (const fs::path& node : children(root / "class/kfd/kfd/topology/nodes")) {
    auto facts = properties_of(node);
    const bool here =
        facts["domain"] == domain && facts["location_id"] == (number << 8 | slot << 3 | function);
    if (here && facts["simd_count"] > 0) node_ = node;
  }
}

std::string Sysfs::unique_id() const { return read<std::string>(device_ / "unique_id"); }

std::string Sysfs::driver_version() const { return read<std::string>(root_ / "module/amdgpu/version"); }

std::uint64_t Sysfs::level3_bytes() const {
  if (node_.empty()) return 0;
  for (const fs::path& cache : children(node_ / "caches")) {
    auto facts = properties_of(cache);
    if (facts["level"] == 3) return facts["size"] * 1024;
  }
  return 0;
}

int Sysfs::clock_mhz() const {
  for (const fs::path& sensors : children(device_ / "hwmon")) {
    if (const std::uint64_t hertz = read(sensors / "freq1_input")) return static_cast<int>(hertz / 1000000);
  }
  return 0;
}

std::string Sysfs::throttled() const {
  for (const fs::path& sensors : children(device_ / "hwmon")) {
    for (const std::string sensor : {"temp1", "temp2", "temp3"}) {  // Edge, junction and memory.
      const auto limit = read<std::int64_t>(sensors / (sensor + "_crit"));
      if (limit > 0 && read<std::int64_t>(sensors / (sensor + "_input")) >= limit) return "temperature";
    }
    const std::uint64_t cap = read(sensors / "power1_cap");
    const std::uint64_t power = std::max(read(sensors / "power1_average"), read(sensors / "power1_input"));
    if (cap > 0 && power >= cap - cap / 50) return "power cap";
  }
  return "";
}

int Sysfs::processes() const {
  if (node_.empty()) return 0;
  const std::string memory = "vram_" + read<std::string>(node_ / "gpu_id");
  const std::vector<fs::path> all = children(root_ / "class/kfd/kfd/proc");
  return static_cast<int>(std::count_if(all.begin(), all.end(),
                                        [&](const fs::path& process) { return read(process / memory) > 0; }));
}

std::uint64_t known_level3_bytes(std::string_view arch) {
  constexpr std::pair<std::string_view, std::uint64_t> kMebibytes[] = {
      {"gfx942", 256}, {"gfx950", 256}, {"gfx1030", 128}, {"gfx1031", 96}, {"gfx1032", 32}, {"gfx1100", 96},
      {"gfx1101", 64}, {"gfx1102", 32}, {"gfx1151", 32},  {"gfx1200", 32}, {"gfx1201", 64}};
  for (const auto& [name, size] : kMebibytes) {
    if (name == arch) return size << 20;
  }
  return 0;
}

}  // namespace kg::amd
