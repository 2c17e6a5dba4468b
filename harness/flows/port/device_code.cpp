#include "flows/port/device_code.hpp"

#include <algorithm>

#include "compile/tool_inputs.hpp"
#include "inspect/gpu_code.hpp"
#include "support/emulation.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/wire.hpp"

namespace kg::inspect {
KG_WIRE(ListedKernel, m.symbol, m.spills, m.stores, m.uses_matrix_cores, m.only_traps)
}  // namespace kg::inspect

namespace kg::flows {

KG_WIRE(DeviceCode, m.compiles, m.log, m.kernels, m.refused_flags)

namespace {

/// It changes when a package adds or removes a header in one of the folders that the command names.
std::string state_of_header_folders(const std::vector<std::string>& words) {
  const auto time_of = [](const fs::path& folder) {
    std::error_code ignored;
    return std::to_string(fs::last_write_time(folder, ignored).time_since_epoch().count());
  };
  std::string state = time_of("/usr/include");
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "-isystem") state += time_of(words[i]);
  }
  return state;
}

std::vector<inspect::ListedKernel> kernels_from_nvcc(const fs::path& folder) {
  const auto ptx = std::find_if(fs::directory_iterator(folder), fs::directory_iterator(),
                                [](const fs::path& file) { return file.extension() == ".ptx"; });
  if (ptx == fs::directory_iterator()) return {};
  std::vector<inspect::ListedKernel> kernels = inspect::kernels_in_listing(read_file(*ptx));
  inspect::GpuCode code;
  inspect::read_gpu_code(folder / "code", code);
  for (inspect::ListedKernel& kernel : kernels) {
    const auto compiled =
        std::ranges::find(code.kernels, binary::demangle(kernel.symbol), &inspect::CompiledKernel::name);
    if (compiled != code.kernels.end()) kernel.spills = compiled->resources.spills.value_or(0);
  }
  return kernels;
}

DeviceCode run_compiler(const compile::Unit& unit, bool is_nvcc) {
  const ScratchFolder scratch;
  for (const auto& [name, text] : unit.files) write_file(scratch.path() / name, text);
  for (const auto& [name, target] : unit.links) fs::create_directory_symlink(target, scratch.path() / name);
  std::vector<std::string> words = unit.words;
  if (is_nvcc) words.insert(words.end(), {"-fatbin", "--keep"});
  if (!is_nvcc) words.insert(words.end(), {"--offload-device-only", "-S", "-ferror-limit=0", "-g0"});
  words.insert(words.end(), {unit.main, "-o", "code"});
  const Finished done = run_captured({words, scratch.path(), {{"LC_ALL", "C"}, {"TMPDIR", scratch.path()}}});
  constexpr int kKilled = 128 + 9;
  if (done.code == kKilled)
    throw no_verdict(
        "the compiler was killed on {}, perhaps for lack of memory; MAX_JOBS limits how many run at once",
        unit.source);
  if (done.code != 0) return {false, done.out + done.err};
  return {true, done.out + done.err,
          is_nvcc ? kernels_from_nvcc(scratch.path())
                  : inspect::kernels_in_listing(read_file(scratch.path() / "code"))};
}

/// A flag for nvcc would otherwise hide all that there is to learn about the source.
DeviceCode compile_with_known_flags(compile::Unit unit, bool is_nvcc) {
  DeviceCode first = run_compiler(unit, is_nvcc);
  const auto is_refused = [&](const std::string& flag) {
    return std::ranges::any_of(std::array{"unknown argument: '", "unknown argument '", "unsupported option '",
                                          "no such file or directory: '"},
                               [&](const char* message) {
                                 return first.log.find(fmt::format("error: {}{}'", message, flag)) !=
                                        std::string::npos;
                               });
  };
  std::vector<std::string> refused;
  std::ranges::copy_if(unit.words, std::back_inserter(refused), is_refused);
  if (refused.empty()) return first;
  std::erase_if(unit.words, is_refused);
  DeviceCode second = run_compiler(unit, is_nvcc);
  second.refused_flags = refused;
  return second;
}

}  // namespace

DeviceCode compile_device_code(const compile::Unit& unit, const std::string& arch,
                               const std::vector<fs::path>& own_files, const Memo& memo) {
  const std::string key =
      join({"device code 1", unit.key(), digest_of_files(own_files), state_of_header_folders(unit.words),
            compile::surroundings_of(compile::ToolStep::kCompile, unit.words)},
           "\n");
  return wire::decoded<DeviceCode>(memo.recall(key, [&] {
    return wire::encoded(compile_with_known_flags(unit, backend_of_arch(arch) == Backend::kCuda));
  }));
}

}  // namespace kg::flows
