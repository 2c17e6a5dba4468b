#include <algorithm>

#include "build/cache.hpp"
#include "build/search.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::build {
namespace {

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

}  // namespace kg::build
