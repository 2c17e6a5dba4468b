#include "binary/amd_metadata.hpp"

#include <msgpack.hpp>
#include <span>

#include "binary/bundle.hpp"
#include "binary/elf.hpp"
#include "binary/format_error.hpp"

namespace kg::binary {
namespace {

using Value = msgpack::object;

FormatError damaged_notes(const std::string& how) {
  return FormatError("the notes of an AMD code object are damaged: " + how);
}

/// Null if the key is missing. A map may also hold keys of its author's own, which need not be text.
const Value* find(const Value& map, const char* key) {
  if (map.type != msgpack::type::MAP) throw damaged_notes(std::string("there is no map to hold ") + key);
  for (const msgpack::object_kv& entry : std::span(map.via.map.ptr, map.via.map.size)) {
    if (entry.key.type == msgpack::type::STR && entry.key.as<std::string_view>() == key) return &entry.val;
  }
  return nullptr;
}

const Value& at(const Value& map, const char* key) {
  const Value* value = find(map, key);
  if (!value) throw damaged_notes(std::string(key) + " is missing");
  return *value;
}

std::string as_text(const Value& value, const char* key) {
  if (value.type != msgpack::type::STR) throw damaged_notes(std::string(key) + " is not text");
  return value.as<std::string>();
}

std::uint32_t as_count(const Value& value, const char* key) {
  if (value.type != msgpack::type::POSITIVE_INTEGER || value.via.u64 > UINT32_MAX) {
    throw damaged_notes(std::string(key) + " is not a number from 0 to 2^32 - 1");
  }
  return static_cast<std::uint32_t>(value.via.u64);
}

std::string text_at(const Value& map, const char* key) { return as_text(at(map, key), key); }

std::uint32_t count_at(const Value& map, const char* key) { return as_count(at(map, key), key); }

std::uint32_t count_or_zero(const Value& map, const char* key) {
  return find(map, key) ? count_at(map, key) : 0;
}

/// Empty if the key is missing.
std::span<const Value> list_at(const Value& map, const char* key) {
  const Value* list = find(map, key);
  if (!list) return {};
  if (list->type != msgpack::type::ARRAY) throw damaged_notes(std::string(key) + " is not a list");
  return {list->via.array.ptr, list->via.array.size};
}

AmdKernel read_kernel(const Value& map) {
  AmdKernel kernel{.name = text_at(map, ".name"),
                   .descriptor_symbol = text_at(map, ".symbol"),
                   .kernarg_bytes = count_at(map, ".kernarg_segment_size"),
                   .lds_bytes = count_at(map, ".group_segment_fixed_size"),
                   .scratch_bytes = count_at(map, ".private_segment_fixed_size"),
                   .wave_size = count_at(map, ".wavefront_size"),
                   .vgprs = count_at(map, ".vgpr_count"),
                   .sgprs = count_at(map, ".sgpr_count"),
                   .vgpr_spills = count_or_zero(map, ".vgpr_spill_count"),
                   .sgpr_spills = count_or_zero(map, ".sgpr_spill_count"),
                   .most_threads = count_at(map, ".max_flat_workgroup_size"),
                   .is_initialiser = find(map, ".kind") && text_at(map, ".kind") == "init"};
  for (const Value& argument : list_at(map, ".args")) {
    kernel.arguments.push_back(
        {text_at(argument, ".value_kind"), count_at(argument, ".offset"), count_at(argument, ".size")});
  }
  constexpr const char* kRequired = ".reqd_workgroup_size";
  if (const std::span sides = list_at(map, kRequired); !sides.empty()) {
    if (sides.size() != 3) throw damaged_notes(std::string(kRequired) + " does not have three sides");
    const auto side = [&](std::size_t axis) { return as_count(sides[axis], kRequired); };
    const std::array block = {side(0), side(1), side(2)};
    // Zeros mean that there is no requirement.
    if (block != decltype(block){}) kernel.required_block = block;
  }
  return kernel;
}

msgpack::object_handle unpack(std::string_view body) {
  // Each item takes a byte at least, so a larger count is damage and must not be allocated.
  const std::size_t most = body.size(), deepest = 32;
  try {
    return msgpack::unpack(body.data(), body.size(), nullptr, nullptr,
                           {most, most, most, most, most, deepest});
  } catch (const msgpack::depth_size_overflow&) {
    throw damaged_notes("they are nested too deeply");
  } catch (const msgpack::unpack_error& error) {
    throw damaged_notes(error.what());
  }
}

void read_note(std::string_view body, AmdMetadata& metadata) {
  const msgpack::object_handle note = unpack(body);
  if (find(*note, "amdhsa.target")) metadata.arch = arch_of_target(text_at(*note, "amdhsa.target"));
  for (const Value& kernel : list_at(*note, "amdhsa.kernels"))
    metadata.kernels.push_back(read_kernel(kernel));
  for (const Value& format : list_at(*note, "amdhsa.printf")) {
    metadata.printf_formats.push_back(as_text(format, "amdhsa.printf"));
  }
}

}  // namespace

AmdMetadata read_amd_metadata(const ElfFile& code_object) {
  constexpr std::uint32_t kMetadataNote = 32;
  AmdMetadata metadata;
  bool found = false;
  for (const ElfFile::Note& note : code_object.notes()) {
    if (note.type != kMetadataNote || !note.owner.starts_with("AMDGPU")) continue;
    read_note(note.body, metadata);
    found = true;
  }
  if (!found) throw FormatError("an AMD code object has no notes on its kernels");
  return metadata;
}

}  // namespace kg::binary
