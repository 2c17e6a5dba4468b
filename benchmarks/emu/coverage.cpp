// Lists the functions of a library that use instructions which the emulator lacks. Nothing is run.
//
//     emu_coverage ARCH FILE...
//
// A file is a library, a program, an offload bundle or a code object. The exit code is 0 if every function
// can be emulated, 1 if not, and 2 if a file cannot be read.

#include <algorithm>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <cstdio>
#include <map>
#include <utility>

#include "binary/bundle.hpp"
#include "binary/elf.hpp"
#include "binary/names.hpp"
#include "emu/loader/fat_binary.hpp"

namespace {

using namespace kg;

struct Coverage {
  void add(amdhsa::CodeObject& object) {
    for (const amdhsa::Function& function : object.functions()) {
      const std::set<std::string> missing =
          amdgcn::unimplemented_instructions(*object.code(), function.range);
      ++functions;
      if (missing.empty()) continue;
      ++incomplete;
      std::printf("%s:", binary::short_name(binary::demangle(function.symbol)).c_str());
      for (const char* separator = " "; const std::string& name : missing) {
        std::printf("%s%s", std::exchange(separator, ", "), name.c_str());
        ++users[name];
      }
      std::puts("");
    }
  }

  std::size_t functions = 0, incomplete = 0;
  std::map<std::string, std::size_t> users;  ///< How many functions use each missing instruction.
};

void add_file(const char* path, const amdgcn::Arch& arch, Coverage& coverage) {
  namespace files = boost::interprocess;
  const files::mapped_region mapped(files::file_mapping(path, files::read_only), files::read_only);
  std::string_view bytes(static_cast<const char*>(mapped.get_address()), mapped.get_size());
  if (binary::ElfFile::matches(bytes)) {
    const binary::ElfFile file(bytes);
    const binary::ElfFile::Section* bundles = file.find(".hip_fatbin");
    if (bundles == nullptr) return coverage.add(*amdhsa::load_code(bytes, arch));
    bytes = bundles->bytes;
  }
  binary::Bundle::for_each(
      bytes, [&](const binary::Bundle& bundle) { coverage.add(*amdhsa::load_code(bundle, arch)); });
}

}  // namespace

int main(int count, char** words) {
  const auto* arch = std::ranges::find(amdgcn::kArchs, count > 2 ? words[1] : "", &amdgcn::Arch::name);
  if (arch == amdgcn::kArchs.end()) {
    std::fputs("usage: emu_coverage gfx942|gfx950|gfx90a|gfx1100|gfx1201 FILE...\n", stderr);
    return 2;
  }
  Coverage coverage;
  for (int i = 2; i < count; ++i) {
    try {
      add_file(words[i], *arch, coverage);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "cannot read %s: %s\n", words[i], error.what());
      return 2;
    }
  }
  for (const auto& [name, users] : coverage.users) std::printf("%8zu  %s\n", users, name.c_str());
  std::printf("%zu of %zu functions for %s use only implemented instructions\n",
              coverage.functions - coverage.incomplete, coverage.functions, words[1]);
  return coverage.incomplete == 0 ? 0 : 1;
}
