#include "compile/toolchain.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "compile/sdk.hpp"
#include "compile/search.hpp"
#include "support/emulation.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::compile {

bool present(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

fs::path first_program(const std::vector<fs::path>& candidates) {
  for (const fs::path& candidate : candidates) {
    const fs::path path = candidate.has_parent_path() ? candidate : find_program(candidate);
    if (access(path.c_str(), X_OK) == 0) return fs::absolute(path);
  }
  return {};
}

std::string identity_of(Words program) {
  std::error_code ignored;
  const fs::path file = fs::canonical(program.front(), ignored);
  program.emplace_back("--version");
  return fmt::format("{} {} {}\n{}", file.string(), fs::file_size(file, ignored),
                     fs::last_write_time(file, ignored).time_since_epoch().count(),
                     run_captured({program}).out);
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

void add_library_folder(Words& link, const fs::path& folder) {
  append(link, {"-L" + folder.string(), "-Xlinker", "-rpath", "-Xlinker", folder});
}

std::string processor() {
  utsname system{};
  uname(&system);
  return system.machine;
}

fs::path sdk_folder() {
  const fs::path folder = install_root() / "include";
  if (!present(folder / "kernelgate/abi.h"))
    throw bad_input("kernelgate's headers are not in {}; install it again", folder.string());
  return fs::canonical(folder);
}

HostCompiler find_host_compiler() {
  const std::string named = environment("CXX");
  // $CXX may start with a launcher, or end in flags.
  Words program = present(named) ? Words{named} : split(named, ' ');
  std::erase(program, "");
  const fs::path path =
      program.empty() ? first_program({"g++", "c++", "clang++"}) : first_program({program.front()});
  if (path.empty() && !named.empty()) throw bad_input("there is no compiler '{}', which CXX names", named);
  if (path.empty()) throw no_verdict("there is no C++ compiler; install g++, or set CXX");
  program.resize(std::max<std::size_t>(program.size(), 1));
  program.front() = path;
  const std::string identity = identity_of(program);
  return {program, identity, identity.find("clang version") != std::string::npos};
}

Toolchain cpu_toolchain(const HostCompiler& host) {
  Toolchain chain{host.program, {"-pthread"}, host.identity};
  append(chain.compile, {"-x", "c++", "-std=c++20", "-O2", "-fPIC", "-fvisibility=hidden", "-pthread"});
  return chain;
}

Toolchain simulator_toolchain(const HostCompiler& host) {
  Toolchain chain{host.program, {}, host.identity};
  append(chain.compile, {"-x", "c++", "-std=c++20", "-fPIC", "-fvisibility=hidden"});
  const std::string sdk = sdk_folder();
  for (const std::string& line :
       split(read_file(sdk + "/kernelgate/sim/" + (host.clang ? "clang.flags" : "gcc.flags")), '\n')) {
    const std::string use = line.substr(0, line.find(' '));
    std::string flag(trim(line.substr(use.size())));
    constexpr std::string_view kMark = "@INCLUDE@";
    if (const std::size_t at = flag.find(kMark); at != std::string::npos) flag.replace(at, kMark.size(), sdk);
    if (use == "compile" || use == "compile-" + processor()) chain.compile.push_back(flag);
    // Every plugin is linked with the version script anyway.
    if (use != "link" || flag == "-shared" || flag.starts_with("-Wl,--version-script")) continue;
    if (flag.ends_with(".cpp")) {
      chain.support.push_back(flag);
    } else {
      (flag.starts_with("-Wl,") || flag.starts_with("-l") ? chain.link : chain.support_flags).push_back(flag);
    }
  }
  return chain;
}

Toolchain cuda_toolchain(const HostCompiler& host, const std::string& home, const Words& archs) {
  const GpuSdk cuda = find_cuda(home);
  Toolchain chain{{cuda.compiler, "-x", "cu", "-std=c++20", "-O2", "--expt-relaxed-constexpr",
                   "--extended-lambda", "-Xcompiler=-fPIC,-fvisibility=hidden"}};
  chain.identity = identity_of({cuda.compiler}) + host.identity;
  chain.label = "nvcc " + cuda.version;
  chain.compile.emplace_back("-lineinfo");  // For the emulator's findings and waivers.
  if (const std::string compiler = environment("CUDAHOSTCXX"); !compiler.empty())
    append(chain.compile, {"-ccbin", compiler});
  for (const std::string& arch : archs) {
    // With PTX, so that later GPUs can run it too.
    chain.compile.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", arch.substr(3)));
    chain.compile.push_back(fmt::format("-gencode=arch=compute_{0},code=compute_{0}", arch.substr(3)));
  }
  if (!cuda.runtime.empty()) add_library_folder(chain.link, cuda.runtime.parent_path());
  const fs::path stand_in = emulator_stand_ins() / ("libcudart.so." + split(cuda.version, '.').front());
  if (present(stand_in)) {
    chain.emulator_link = chain.link;
    for (const fs::path& library : {stand_in, emulator_library()}) {
      add_library_folder(chain.emulator_link, library.parent_path());
      chain.emulator_link.push_back(library);
    }
    append(chain.emulator_link, {"-ldl", "-lrt", "-pthread"});
  }
  append(chain.link, {"-lcudart_static", "-ldl", "-lrt", "-pthread"});
  return chain;
}

Toolchain hip_toolchain(const std::string& root, const Words& archs) {
  const GpuSdk rocm = find_rocm(root);
  Words version = split(rocm.version, '.');
  version.resize(2, "0");
  const fs::path sdk = sdk_folder() / "kernelgate";

  Toolchain chain{{rocm.compiler, "-x", "hip", "-std=c++20", "-O3", "-fPIC", "-fvisibility=hidden",
                   "--rocm-path=" + rocm.root.string()}};
  chain.identity = identity_of({rocm.compiler});
  chain.label = fmt::format("HIP {}.{}", version[0], version[1]);
  // For the emulator's findings and waivers: the lines, and the full names of inlined functions.
  append(chain.compile, {"-gline-tables-only", "-fdebug-info-for-profiling", "-ffile-compilation-dir=."});
  for (const std::string& arch : archs) chain.compile.push_back("--offload-arch=" + arch);
  if (present(rocm.device_libs))
    chain.compile.push_back("--rocm-device-lib-path=" + rocm.device_libs.string());
  if (rocm.headers != "/usr/include") append(chain.compile, {"-isystem", rocm.headers});
  if (parse_integer(version[0]).value_or(0) < 7)
    append(chain.compile, {"-include", sdk / "compat/hip_amd.hpp"});
  append(chain.compile, {"-idirafter", sdk / "port/amd"});
  if (rocm.root != "/usr" && !rocm.runtime.empty())
    add_library_folder(chain.link, rocm.runtime.parent_path());
  append(chain.link, {"-lamdhip64", "-pthread"});
  // HIP's bfloat16 makes clang call helpers on the host that the libgcc of g++ 12 lacks.
  const fs::path helpers =
      trim(run_captured({{rocm.compiler, "--rtlib=compiler-rt", "-print-libgcc-file-name"}}).out);
  if (helpers.is_absolute() && present(helpers)) chain.link.push_back(helpers);
  return chain;
}

void trace_host_code(Toolchain& chain, bool is_nvcc) {
  for (const char* flag : {"-fsanitize-coverage=trace-pc", "-fsanitize-coverage=trace-cmp", "-O1", "-g1",
                           "-fno-optimize-sibling-calls"})
    append(chain.compile, {is_nvcc ? "-Xcompiler" : "-Xarch_host", flag});
  // Clang would make one call, of no line, from those that end each branch.
  if (!is_nvcc)
    append(chain.compile, {"-Xarch_host", "-fsanitize-coverage=bb,no-prune", "-Xarch_host",
                           "-mllvm=-simplifycfg-sink-common=false"});
  chain.support = {sdk_folder() / "kernelgate/host_trace.cpp"};
  chain.support_flags = {"-O2", "-fPIC", "-std=c++20"};
}

std::optional<fs::path> find_tvm_ffi() {
  const auto complete = [](const fs::path& folder) {
    return present(folder / "include/tvm/ffi/c_api.h") && present(folder / "lib/libtvm_ffi.so");
  };
  if (const std::string named = environment("TVM_FFI_HOME"); !named.empty()) {
    if (!complete(named))
      throw bad_input("{}, which TVM_FFI_HOME names, lacks include/tvm/ffi or lib/libtvm_ffi.so", named);
    return fs::absolute(named);
  }
  // Importing the package would import PyTorch too, which takes seconds.
  const std::string script =
      "import importlib.util as u; print(u.find_spec('tvm_ffi').submodule_search_locations[0])";
  for (const fs::path& python :
       {find_program("python3"), find_program("tvm-ffi-config").parent_path() / "python3"}) {
    if (!python.has_parent_path() || !present(python)) continue;
    fs::path folder = trim(run_captured({{python, "-c", script}, "/"}).out);
    if (!folder.empty() && complete(folder)) return folder;
  }
  return std::nullopt;
}

}  // namespace kg::compile
