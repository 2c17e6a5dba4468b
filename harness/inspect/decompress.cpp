#include "inspect/decompress.hpp"

#include <dlfcn.h>

#include "support/error.hpp"

namespace kg::inspect {
namespace {

/// Above any real code object, and within what LZ4's int holds. A damaged size must not fill the memory.
constexpr std::uint64_t kLargest = 0x7E000000;

template <class Function>
Function* load(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function == nullptr) throw bad_input("its GPU code is compressed, and reading it needs {}", library);
  return reinterpret_cast<Function*>(function);
}

bool unpack_lz4(std::string_view packed, std::string& out) {
  static const auto unpack = load<int(const char*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe");
  packed = packed.substr(0, kLargest);
  const int size = static_cast<int>(out.size());
  return unpack(packed.data(), out.data(), static_cast<int>(packed.size()), size) == size;
}

bool unpack_zlib(std::string_view packed, std::string& out) {
  static const auto unpack =
      load<int(void*, unsigned long*, const void*, unsigned long)>("libz.so.1", "uncompress");
  unsigned long size = out.size();
  return unpack(out.data(), &size, packed.data(), packed.size()) == 0 && size == out.size();
}

bool unpack_zstd(std::string_view packed, std::string& out) {
  using std::size_t;
  static const auto measure =
      load<size_t(const void*, size_t)>("libzstd.so.1", "ZSTD_findFrameCompressedSize");
  static const auto unpack =
      load<size_t(void*, size_t, const void*, size_t)>("libzstd.so.1", "ZSTD_decompress");
  // Both return an error as a size near the top of the range.
  const size_t frame = measure(packed.data(), packed.size());
  return frame <= packed.size() && unpack(out.data(), out.size(), packed.data(), frame) == out.size();
}

}  // namespace

std::string decompress(Codec codec, std::string_view packed, std::uint64_t size) {
  if (size > kLargest) throw bad_input("it claims {} bytes of compressed code, past the limit of 2 GB", size);
  std::string out(size, '\0');
  const auto unpack = codec == Codec::kLz4 ? unpack_lz4 : codec == Codec::kZlib ? unpack_zlib : unpack_zstd;
  if (!unpack(packed, out))
    throw bad_input("its compressed GPU code is damaged, or packed in an unknown way");
  return out;
}

}  // namespace kg::inspect
