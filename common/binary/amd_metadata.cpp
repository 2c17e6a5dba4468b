#include "binary/amd_metadata.hpp"

#include <nlohmann/json.hpp>

#include "binary/bundle.hpp"
#include "binary/elf.hpp"
#include "binary/format_error.hpp"

namespace kg::binary {
namespace {

using Document = nlohmann::json;

FormatError damaged_notes(const std::string& how) {
  return FormatError("the notes of an AMD code object are damaged: " + how);
}

/// The library reads MessagePack by recursion, so deep nesting must be refused before it fills the stack.
class NestingLimit final : public Document::json_sax_t {
 public:
  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool parse_error(std::size_t, const std::string&, const Document::exception& error) override {
    throw damaged_notes(error.what());
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool key(string_t&) override { return true; }

 private:
  bool enter() {
    constexpr int kDeepest = 32;
    if (++depth_ > kDeepest) throw damaged_notes("they are nested too deeply");
    return true;
  }
  bool leave() { return --depth_ >= 0; }

  int depth_ = 0;
};

std::uint32_t as_count(const Document& value, const char* key) {
  if (!value.is_number_integer() || value.get<std::uint64_t>() > UINT32_MAX) {
    throw damaged_notes(std::string(key) + " is not a number from 0 to 2^32 - 1");
  }
  return value.get<std::uint32_t>();
}

std::uint32_t count_at(const Document& map, const char* key) { return as_count(map.at(key), key); }

std::uint32_t count_or_zero(const Document& map, const char* key) {
  return map.contains(key) ? count_at(map, key) : 0;
}

/// Empty if the key is missing.
const Document::array_t& list_at(const Document& map, const char* key) {
  static const Document::array_t none;
  return map.contains(key) ? map.at(key).get_ref<const Document::array_t&>() : none;
}

AmdKernel read_kernel(const Document& map) {
  AmdKernel kernel{.name = map.at(".name"),
                   .descriptor_symbol = map.at(".symbol"),
                   .kernarg_bytes = count_at(map, ".kernarg_segment_size"),
                   .lds_bytes = count_at(map, ".group_segment_fixed_size"),
                   .scratch_bytes = count_at(map, ".private_segment_fixed_size"),
                   .wave_size = count_at(map, ".wavefront_size"),
                   .vgprs = count_at(map, ".vgpr_count"),
                   .sgprs = count_at(map, ".sgpr_count"),
                   .vgpr_spills = count_or_zero(map, ".vgpr_spill_count"),
                   .sgpr_spills = count_or_zero(map, ".sgpr_spill_count"),
                   .most_threads = count_at(map, ".max_flat_workgroup_size"),
                   .is_initialiser = map.contains(".kind") && map.at(".kind") == "init"};
  for (const Document& argument : list_at(map, ".args")) {
    kernel.arguments.push_back(
        {argument.at(".value_kind"), count_at(argument, ".offset"), count_at(argument, ".size")});
  }
  constexpr const char* kRequired = ".reqd_workgroup_size";
  if (map.contains(kRequired)) {
    const auto side = [&](std::size_t axis) { return as_count(map.at(kRequired).at(axis), kRequired); };
    const std::array block = {side(0), side(1), side(2)};
    // Zeros mean that there is no requirement.
    if (block != decltype(block){}) kernel.required_block = block;
  }
  return kernel;
}

void read_note(std::string_view body, AmdMetadata& metadata) {
  NestingLimit limit;
  Document::sax_parse(body, &limit, Document::input_format_t::msgpack);
  const Document note = Document::from_msgpack(body);
  if (!note.is_object()) throw damaged_notes("they hold no map");
  if (note.contains("amdhsa.target")) {
    metadata.arch = arch_of_target(note.at("amdhsa.target").get_ref<const std::string&>());
  }
  for (const Document& kernel : list_at(note, "amdhsa.kernels"))
    metadata.kernels.push_back(read_kernel(kernel));
  for (const Document& format : list_at(note, "amdhsa.printf")) metadata.printf_formats.push_back(format);
}

}  // namespace

AmdMetadata read_amd_metadata(const ElfFile& code_object) {
  constexpr std::uint32_t kMetadataNote = 32;
  AmdMetadata metadata;
  bool found = false;
  for (const ElfFile::Note& note : code_object.notes()) {
    if (note.type != kMetadataNote || !note.owner.starts_with("AMDGPU")) continue;
    try {
      read_note(note.body, metadata);
    } catch (const Document::exception& error) {
      throw damaged_notes(error.what());
    }
    found = true;
  }
  if (!found) throw FormatError("an AMD code object has no notes on its kernels");
  return metadata;
}

}  // namespace kg::binary
