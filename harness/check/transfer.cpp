#include "check/transfer.hpp"

#include <cstring>

namespace kg::check {
namespace {

std::int64_t total_bytes(const std::vector<Region>& regions) {
  std::int64_t total = 0;
  for (const Region& region : regions) total += region.window_bytes;
  return total;
}

/// A copy to or from a GPU's host waits, and one within the GPU does not. For small regions the waits are
/// most of a check's time.
bool travel_together(const loader::Device& device, const std::vector<Region>& regions) {
  constexpr std::int64_t kMostBytes = 1 << 19;
  return device.has_own_memory() && regions.size() > 2 && total_bytes(regions) <= kMostBytes;
}

}  // namespace

Addresses stage_images(const loader::Device& device, Arenas& arenas, const std::vector<Bytes>& images) {
  std::int64_t total = 0;
  for (const Bytes& image : images) total += std::ssize(image);
  char* const stage = arenas.stage(total);
  Bytes joined(total);
  Addresses staged;
  std::int64_t offset = 0;
  for (const Bytes& image : images) {
    staged.push_back(stage + offset);
    std::memcpy(&joined[offset], image.data(), image.size());
    offset += std::ssize(image);
  }
  device.upload(stage, joined.data(), total);
  return staged;
}

void upload_images(const loader::Device& device, Arenas& arenas, const std::vector<Region>& regions,
                   const std::vector<Bytes>& images) {
  if (travel_together(device, regions)) {
    const Addresses staged = stage_images(device, arenas, images);
    for (std::size_t b = 0; b < images.size(); ++b)
      device.copy(regions[b].window, staged[b], regions[b].window_bytes);
  } else {
    for (std::size_t b = 0; b < images.size(); ++b)
      device.upload(regions[b].window, images[b].data(), regions[b].window_bytes);
  }
  device.synchronize();
}

std::vector<Bytes> download_images(const loader::Device& device, Arenas& arenas,
                                   const std::vector<Region>& regions) {
  std::vector<Bytes> images;
  images.reserve(regions.size());
  if (!travel_together(device, regions)) {
    for (const Region& region : regions)
      device.download(images.emplace_back(region.window_bytes).data(), region.window, region.window_bytes);
    return images;
  }

  Bytes joined(total_bytes(regions));
  char* const stage = arenas.stage(std::ssize(joined));
  std::int64_t offset = 0;
  for (const Region& region : regions) {
    device.copy(stage + offset, region.window, region.window_bytes);
    offset += region.window_bytes;
  }
  device.download(joined.data(), stage, std::ssize(joined));
  offset = 0;
  for (const Region& region : regions) {
    std::memcpy(images.emplace_back(region.window_bytes).data(), &joined[offset], region.window_bytes);
    offset += region.window_bytes;
  }
  return images;
}

}  // namespace kg::check
