#include "build/toolchain.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "build/cache.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::build {
namespace {

struct Setting {
  std::string value, from;
};

Setting setting(const std::string& option, const char* option_name,
                std::initializer_list<const char*> variables) {
  if (!option.empty()) return {option, option_name};
  for (const char* name : variables) {
    if (std::string value = environment(name); !value.empty()) return {value, name};
  }
  return {};
}

bool present(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

/// The first that exists. One with no slash is looked up on PATH.
fs::path first_program(const std::vector<fs::path>& candidates) {
  for (const fs::path& candidate : candidates) {
    const fs::path path = candidate.has_parent_path() ? candidate : find_program(candidate);
    if (access(path.c_str(), X_OK) == 0) return fs::absolute(path);
  }
  return {};
}

fs::path first_holding(const std::vector<fs::path>& folders, const fs::path& file) {
  const auto found =
      std::ranges::find_if(folders, [&](const fs::path& folder) { return present(folder / file); });
  return found != folders.end() ? *found : fs::path();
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

struct HipVersion {
  int major = 0, minor = 0;
  auto operator<=>(const HipVersion&) const = default;
};

HipVersion read_hip_version(const fs::path& header) {
  HipVersion version;
  for (const std::string& line : split(read_file(header), '\n')) {
    const int number = static_cast<int>(parse_integer(trim(line.substr(line.rfind(' ') + 1))).value_or(0));
    if (line.starts_with("#define HIP_VERSION_MAJOR ")) version.major = number;
    if (line.starts_with("#define HIP_VERSION_MINOR ")) version.minor = number;
  }
  return version;
}

fs::path find_rocm_root(const std::string& option) {
  if (fs::path given = given_rocm_root(option); !given.empty()) return given;
  std::vector<fs::path> roots = {"/opt/rocm", "/usr"};
  std::error_code ignored;
  const fs::path beside = fs::canonical(find_program("hipconfig"), ignored).parent_path().parent_path();
  if (!beside.empty() && beside != "/usr") roots.insert(roots.begin(), beside);
  fs::path root = first_holding(roots, "include/hip/hip_version.h");
  if (root.empty()) throw no_verdict("HIP is not installed; install ROCm, or set ROCM_PATH");
  return root;
}

fs::path find_hip_compiler(const fs::path& root, HipVersion version) {
  if (const std::string named = environment("HIPCXX"); !named.empty()) {
    fs::path compiler = first_program({named});
    if (compiler.empty()) throw bad_input("there is no compiler at {}, which HIPCXX names", named);
    return compiler;
  }
  std::vector<fs::path> names = {root / "lib/llvm/bin/clang++", root / "llvm/bin/clang++",
                                 root / "bin/amdclang++"};
  if (root != "/usr") names.push_back(root / "bin/hipcc");
  // A distribution keeps clang apart from HIP. Those after 19 reject the headers of HIP 5.
  if (version.major >= 6) names.insert(names.end(), {"clang++-22", "clang++-21", "clang++-20"});
  names.insert(names.end(), {"clang++-19", "clang++-18", "clang++-17", "clang++"});
  fs::path compiler = first_program(names);
  if (compiler.empty())
    throw no_verdict("there is no clang for the HIP in {}; install clang-19, or set HIPCXX", root.string());
  return compiler;
}

fs::path find_device_libraries(const fs::path& root) {
  if (const std::string named = environment("HIP_DEVICE_LIB_PATH"); !named.empty())
    return fs::absolute(named);
  std::vector<fs::path> folders = {root / "amdgcn/bitcode",
                                   root / "lib" / (processor() + "-linux-gnu") / "amdgcn/bitcode"};
  for (int clang = 30; clang >= 15; --clang) {
    folders.push_back(root / fmt::format("lib/llvm-{0}/lib/clang/{0}/amdgcn/bitcode", clang));
  }
  return first_holding(folders, "ocml.bc");
}

/// All that an old set of device libraries lacks for a newer arch is the constant that holds its number.
fs::path completed_device_libraries(const fs::path& folder, const fs::path& clang, const Words& archs) {
  const auto file_of = [](const std::string& arch) {
    return fmt::format("oclc_isa_version_{}.bc", arch.substr(3));
  };
  if (std::ranges::all_of(archs, [&](const std::string& arch) {
        return arch.ends_with("-generic") || present(folder / file_of(arch));
      })) {
    return folder;
  }
  fs::path copy = cache_folder() / "amdgcn" / hash_text(clang.string() + folder.string());
  const FileLock lock(copy / "lock");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code there_already;
    fs::create_symlink(entry.path(), copy / entry.path().filename(), there_already);
  }
  for (const std::string& arch : archs) {
    if (arch.ends_with("-generic") || present(copy / file_of(arch))) continue;
    const auto digit = [&](std::size_t from_end) {
      return std::stoi(arch.substr(arch.size() - from_end, 1), nullptr, 16);
    };
    const std::int64_t major = parse_integer(arch.substr(3, arch.size() - 5)).value_or(0);
    write_file(copy / "version.ll",
               fmt::format("@__oclc_ISA_version = linkonce_odr protected addrspace(4) constant i32 {}\n",
                           major * 1000 + digit(2) * 100 + digit(1)));
    run_captured({{clang, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-w", "-c", "-emit-llvm", "version.ll",
                   "-o", file_of(arch)},
                  copy});
  }
  return copy;
}

}  // namespace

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
  const Setting given =
      setting(home, "--cuda-home", {"CUDACXX", "CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"});
  const fs::path named = given.from == "CUDACXX" ? fs::path(given.value) : fs::path(given.value) / "bin/nvcc";
  const fs::path nvcc = given.value.empty()
                            ? first_program({"nvcc", "/usr/local/cuda/bin/nvcc", "/opt/cuda/bin/nvcc"})
                            : first_program({named});
  if (nvcc.empty() && !given.value.empty())
    throw bad_input("there is no {}, where {} points", named.string(), given.from);
  if (nvcc.empty()) throw no_verdict("nvcc is not installed; install the CUDA toolkit, or set CUDA_HOME");

  Toolchain chain{{nvcc, "-x", "cu", "-std=c++20", "-O2", "--expt-relaxed-constexpr", "--extended-lambda",
                   "-Xcompiler=-fPIC,-fvisibility=hidden"}};
  chain.identity = identity_of({nvcc});
  const std::size_t version = chain.identity.find(", V");
  chain.label =
      "nvcc " + (version == std::string::npos ? "" : split(chain.identity.substr(version + 3), '\n').front());
  chain.identity += host.identity;
  if (const std::string compiler = environment("CUDAHOSTCXX"); !compiler.empty())
    append(chain.compile, {"-ccbin", compiler});
  for (const std::string& arch : archs) {
    // With PTX, so that later GPUs can run it too.
    chain.compile.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", arch.substr(3)));
    chain.compile.push_back(fmt::format("-gencode=arch=compute_{0},code=compute_{0}", arch.substr(3)));
  }

  std::vector<fs::path> folders;
  for (const fs::path& root :
       {nvcc.parent_path().parent_path(), fs::canonical(nvcc).parent_path().parent_path(),
        fs::path("/usr/local/cuda")}) {
    folders.insert(folders.end(),
                   {root / "lib64", root / "lib", root / "targets" / (processor() + "-linux") / "lib",
                    root / "targets/sbsa-linux/lib", root / "lib" / (processor() + "-linux-gnu")});
  }
  if (const fs::path folder = first_holding(folders, "libcudart_static.a"); !folder.empty())
    add_library_folder(chain.link, folder);
  append(chain.link, {"-lcudart_static", "-ldl", "-lrt", "-pthread"});
  return chain;
}

fs::path given_rocm_root(const std::string& option) {
  const Setting given = setting(option, "--rocm-path", {"ROCM_PATH", "ROCM_HOME", "HIP_PATH"});
  return given.value.empty() ? fs::path() : fs::absolute(given.value);
}

Toolchain hip_toolchain(const std::string& option, const Words& archs) {
  const fs::path root = find_rocm_root(option);
  const Setting apart = setting("", "", {"KERNELGATE_HIP_INCLUDE_DIR"});
  const fs::path headers = apart.value.empty() ? root / "include" : fs::absolute(apart.value);
  if (!present(headers / "hip/hip_version.h")) {
    throw bad_input("there is no hip/hip_version.h in {}, where {} points", headers.string(),
                    apart.value.empty()
                        ? setting(option, "--rocm-path", {"ROCM_PATH", "ROCM_HOME", "HIP_PATH"}).from
                        : apart.from);
  }
  const HipVersion version = read_hip_version(headers / "hip/hip_version.h");
  const fs::path clang = find_hip_compiler(root, version);
  const fs::path sdk = sdk_folder() / "kernelgate";

  Toolchain chain{{clang, "-x", "hip", "-std=c++20", "-O3", "-fPIC", "-fvisibility=hidden",
                   "--rocm-path=" + root.string()}};
  chain.identity = identity_of({clang});
  chain.label = fmt::format("HIP {}.{}", version.major, version.minor);
  for (const std::string& arch : archs) chain.compile.push_back("--offload-arch=" + arch);
  if (const fs::path libraries = find_device_libraries(root); present(libraries)) {
    chain.compile.push_back("--rocm-device-lib-path=" +
                            completed_device_libraries(libraries, clang, archs).string());
  }
  if (headers != "/usr/include") append(chain.compile, {"-isystem", headers});
  if (version.major < 6) chain.compile.emplace_back("-mcode-object-version=4");
  // Sources are held to current ROCm, so an older one gets what it lacks.
  if (version.major < 7) {
    append(chain.compile, {"-DHIP_ENABLE_WARP_SYNC_BUILTINS", "-include", sdk / "compat/hip_amd.hpp",
                           "-include", sdk / "port/old_rocm.hpp"});
  }
  append(chain.compile, {"-idirafter", sdk / "port/amd"});
  if (root != "/usr")
    add_library_folder(chain.link, first_holding({root / "lib64"}, "libamdhip64.so").empty()
                                       ? root / "lib"
                                       : root / "lib64");
  append(chain.link, {"-lamdhip64", "-pthread"});
  return chain;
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
    const fs::path folder = trim(run_captured({{python, "-c", script}, "/"}).out);
    if (!folder.empty() && complete(folder)) return folder;
  }
  return std::nullopt;
}

}  // namespace kg::build
