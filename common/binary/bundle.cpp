#include "binary/bundle.hpp"

#include <algorithm>

#include "binary/bytes.hpp"
#include "binary/decompress.hpp"

namespace kg::binary {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
/// Far more than there are archs.
constexpr std::uint64_t kMostBundleEntries = 4096;

}  // namespace

bool Bundle::matches(std::string_view bytes) {
  return bytes.starts_with(kBundleMagic) || bytes.starts_with(kCompressedMagic);
}

Bundle::Bundle(std::string_view bytes) {
  if (bytes.starts_with(kCompressedMagic)) {
    unpack(bytes);
    read_entries(unpacked_);
  } else {
    length_ = read_entries(bytes);
  }
}

/// Returns the length of the plain bundle at the start of `bytes`.
std::size_t Bundle::read_entries(std::string_view bytes) {
  if (!bytes.starts_with(kBundleMagic))
    throw FormatError("its offload bundle is damaged or of an unknown kind");
  const auto count = read_at<std::uint64_t>(bytes, kBundleMagic.size());
  if (count > kMostBundleEntries)
    throw damaged("its offload bundle claims " + std::to_string(count) + " entries");
  std::size_t at = kBundleMagic.size() + 8;
  std::size_t end = at;
  for (std::uint64_t entry = 0; entry < count; ++entry) {
    const auto offset = read_at<std::uint64_t>(bytes, at);
    const std::string_view code = slice(bytes, offset, read_at<std::uint64_t>(bytes, at + 8));
    const std::string_view target = slice(bytes, at + 24, read_at<std::uint64_t>(bytes, at + 16));
    constexpr std::size_t kLongestTarget = 1024;
    if (target.size() > kLongestTarget) throw damaged("a target of its offload bundle has no proper name");
    at += 24 + target.size();
    end = std::max({end, at, offset + code.size()});
    entries_.push_back({target, code});
  }
  return end;
}

void Bundle::unpack(std::string_view bytes) {
  const auto version = read_at<std::uint16_t>(bytes, 4);
  const auto method = read_at<std::uint16_t>(bytes, 6);
  if (version < 1 || version > 3 || method > 1) {
    throw FormatError("its offload bundle is compressed in an unknown way (version " +
                      std::to_string(version) + ", method " + std::to_string(method) +
                      "); build it with --no-offload-compress");
  }
  std::uint64_t unpacked_size = 0;
  if (version == 1) {
    unpacked_size = read_at<std::uint32_t>(bytes, 8);
  } else if (version == 2) {
    length_ = read_at<std::uint32_t>(bytes, 8);
    unpacked_size = read_at<std::uint32_t>(bytes, 12);
  } else {
    length_ = read_at<std::uint64_t>(bytes, 8);
    unpacked_size = read_at<std::uint64_t>(bytes, 16);
  }
  if (version != 1) bytes = slice(bytes, 0, length_);
  constexpr std::size_t kHeaderSizes[] = {20, 24, 32};
  unpacked_ = decompress(method == 0 ? Codec::kZlib : Codec::kZstd, rest(bytes, kHeaderSizes[version - 1]),
                         unpacked_size);
}

std::size_t Bundle::length_in(std::string_view section) const {
  // Every compressed bundle of a section begins with the same eight bytes.
  return length_ != 0 ? length_ : std::min(section.find(section.substr(0, 8), 8), section.size());
}

std::string_view arch_of_target(std::string_view target) {
  return target.substr(std::min(target.find("gfx"), target.size()));
}

}  // namespace kg::binary
