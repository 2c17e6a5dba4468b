#include "binary/decompress.hpp"

#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include "binary/format_error.hpp"

namespace kg::binary {
namespace {

/// Above any real code object, and within what LZ4's int holds. A damaged size must not fill the memory.
constexpr std::uint64_t kLargest = LZ4_MAX_INPUT_SIZE;

bool unpack_lz4(std::string_view packed, std::string& out) {
  packed = packed.substr(0, kLargest);
  const int size = static_cast<int>(out.size());
  return LZ4_decompress_safe(packed.data(), out.data(), static_cast<int>(packed.size()), size) == size;
}

bool unpack_zlib(std::string_view packed, std::string& out) {
  uLongf size = out.size();
  const int status = uncompress(reinterpret_cast<Bytef*>(out.data()), &size,
                                reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  return status == Z_OK && size == out.size();
}

bool unpack_zstd(std::string_view packed, std::string& out) {
  const std::size_t frame = ZSTD_findFrameCompressedSize(packed.data(), packed.size());
  return ZSTD_isError(frame) == 0 &&
         ZSTD_decompress(out.data(), out.size(), packed.data(), frame) == out.size();
}

/// Asked before the memory is allocated.
bool could_unpack_to(Codec codec, std::string_view packed, std::uint64_t size) {
  // The most that each format can make of one byte.
  const std::uint64_t best_ratio = codec == Codec::kLz4 ? 255 : codec == Codec::kZlib ? 1032 : 32768;
  if (size / best_ratio > packed.size()) return false;
  if (codec != Codec::kZstd) return true;
  const std::uint64_t recorded = ZSTD_getFrameContentSize(packed.data(), packed.size());
  return recorded == size || recorded == ZSTD_CONTENTSIZE_UNKNOWN;
}

}  // namespace

std::string decompress(Codec codec, std::string_view packed, std::uint64_t size) {
  if (size > kLargest) {
    throw FormatError("it claims " + std::to_string(size) +
                      " bytes of compressed code, past the limit of 2 GB");
  }
  const bool possible = could_unpack_to(codec, packed, size);
  std::string out(possible ? size : 0, '\0');
  const auto unpack = codec == Codec::kLz4 ? unpack_lz4 : codec == Codec::kZlib ? unpack_zlib : unpack_zstd;
  if (!possible || !unpack(packed, out)) {
    throw FormatError("its compressed GPU code is damaged, or packed in an unknown way");
  }
  return out;
}

}  // namespace kg::binary
