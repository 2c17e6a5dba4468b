#include "binary/fatbin.hpp"

namespace kg::binary {
namespace {

constexpr std::string_view kFatbinMagic = "\x50\xED\x55\xBA";

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct EntryHeader {
  enum Kind : std::uint16_t { kPtx = 1, kCubin = 2 };
  enum Flag : std::uint64_t { kLz4 = 1 << 13, kZstd = 1 << 15, kOneArch = 1 << 20, kOneFamily = 1 << 21 };

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t packed_size;
  std::uint32_t unused_1[2];
  std::uint32_t sm;
  std::uint32_t unused_2[2];
  std::uint64_t flags;
  std::uint64_t unused_3;
  std::uint64_t unpacked_size;
};
static_assert(sizeof(EntryHeader) == 64);

}  // namespace

std::string FatbinEntry::unpacked() const {
  std::string code = codec ? decompress(*codec, bytes, unpacked_size) : std::string(bytes);
  if (is_ptx) code.resize(std::min(code.find('\0'), code.size()));
  if (is_ptx ? code.find(".version") != code.npos : ElfFile::matches(code)) return code;
  throw FormatError("its sm_" + std::to_string(sm) +
                    " code is packed in an unknown way; build it with nvcc --no-compress");
}

bool is_fatbin(std::string_view bytes) { return bytes.starts_with(kFatbinMagic); }

std::vector<FatbinEntry> take_fatbin(std::string_view& bytes) {
  const auto header = read_at<FatbinHeader>(bytes, 0);
  if (!is_fatbin(bytes) || header.header_size < sizeof header) throw FormatError("its fatbin is damaged");
  std::string_view packed = slice(bytes, header.header_size, header.size);
  bytes.remove_prefix(header.header_size + header.size);
  std::vector<FatbinEntry> entries;
  while (!packed.empty()) {
    const auto entry = read_at<EntryHeader>(packed, 0);
    if (entry.header_size < sizeof entry) throw FormatError("an entry of its fatbin is damaged");
    const std::string_view payload = slice(packed, entry.header_size, entry.size);
    packed.remove_prefix(entry.header_size + entry.size);
    if (entry.kind != EntryHeader::kPtx && entry.kind != EntryHeader::kCubin) continue;
    const auto has = [&](std::uint64_t flag) { return (entry.flags & flag) != 0; };
    std::optional<Codec> codec;
    if (has(EntryHeader::kLz4 | EntryHeader::kZstd))
      codec = has(EntryHeader::kLz4) ? Codec::kLz4 : Codec::kZstd;
    entries.push_back({entry.kind == EntryHeader::kPtx, entry.sm,
                       has(EntryHeader::kOneArch)     ? "a"
                       : has(EntryHeader::kOneFamily) ? "f"
                                                      : "",
                       codec ? slice(payload, 0, entry.packed_size) : payload, codec, entry.unpacked_size});
  }
  return entries;
}

std::map<std::string, unsigned, std::less<>> registers_in(const ElfFile& cubin) {
  const std::vector<ElfFile::Symbol> symbols = cubin.symbols();
  std::map<std::string, unsigned, std::less<>> registers;
  for_each_attribute(cubin.find(".nv.info"), [&](CubinAttribute attribute, std::string_view payload) {
    if (attribute != CubinAttribute::kRegisters) return;
    const auto symbol = read_at<std::uint32_t>(payload, 0);
    if (symbol < symbols.size()) registers.emplace(symbols[symbol].name, read_at<std::uint32_t>(payload, 4));
  });
  return registers;
}

}  // namespace kg::binary
