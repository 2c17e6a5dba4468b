#include <algorithm>
#include <cctype>

#include "cli/command.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kg::cli {
namespace {

/// The name goes unescaped into C++, CMake, YAML and patterns of cases.
bool is_op_name(const std::string& name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !name.empty() && name.front() != '-' && std::ranges::all_of(name, allowed);
}

std::string filled_in(std::string text, const std::string& name) {
  constexpr std::string_view kMark = "@NAME@";
  for (std::size_t at = 0; (at = text.find(kMark, at)) != std::string::npos;)
    text.replace(at, kMark.size(), name);
  return text;
}

constexpr const char* kCppFiles =
    "  suite.cpp        what is right: tensors, reference and cases\n"
    "  kernel.cu        what runs: a CUDA kernel and its binding\n"
    "  kernelgate.toml  sources, archs, shapes and thresholds\n"
    "  CMakeLists.txt   the same check under CTest\n"
    "  ci.yml           the same check on GitHub\n"
    "For an op that `kernelgate list` shows, delete suite.cpp and name that op in KG_KERNEL.\n";
constexpr const char* kPythonFiles =
    "  ops.py           what is right, in PyTorch, and the Triton kernel that runs\n"
    "  kernelgate.toml  sources, archs, shapes and thresholds\n";

struct New {
  std::string folder;
  bool python = false;

  void declare(Options& options) {
    options.required("name", "NAME", folder, "The folder to make; its last part is the op's name");
    options.flag("--python", python, "Write the op in PyTorch, with a Triton kernel");
  }

  Exit run() const {
    const fs::path path = fs::absolute(fs::path(folder) / "").lexically_normal().parent_path();
    const std::string name = path.filename();
    if (folder.empty() || !is_op_name(name)) {
      throw bad_input("'{}' cannot name an op: use ASCII letters, digits, '_' and '-'",
                      printable(folder.empty() ? "" : name));
    }
    std::error_code error;
    if (fs::exists(path, error) && !(fs::is_directory(path, error) && fs::is_empty(path, error))) {
      throw bad_input("{} exists already; choose another name", folder);
    }
    const fs::path scaffold = install_root() / "share/kernelgate/scaffold" / (python ? "python" : "");
    const fs::directory_iterator files(scaffold, error);
    if (error)
      throw bad_input("cannot read {}: {}; install kernelgate again", scaffold.string(), error.message());
    for (const fs::directory_entry& file : files) {
      if (file.is_regular_file()) write_file(path / file.path().stem(), filled_in(read_file(file), name));
    }
    fmt::print("Wrote the op {} in {}:\n{}\nNext: kernelgate check {}\n", name, folder,
               python ? kPythonFiles : kCppFiles, shell_quote(folder));
    return Exit::kPassed;
  }
};

[[maybe_unused]] const bool kNewRegistered =
    register_command<New>("new", "Write a small working op to start from",
                          {"kernelgate new my_op", "kernelgate new kernels/fused_bias --python"});

}  // namespace
}  // namespace kg::cli
