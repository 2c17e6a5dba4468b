#include "support/python.hpp"

#include "support/process.hpp"

namespace kg {
namespace {

bool has_pytorch(const fs::path& python) {
  return fs::exists(python) &&
         run_captured({{python, "-c", "import importlib.util as u, sys; sys.exit(not u.find_spec('torch'))"}})
                 .code == 0;
}

}  // namespace

const std::string& python_program() {
  static const std::string program = []() -> std::string {
    if (std::string named = environment("KERNELGATE_PYTHON"); !named.empty()) return named;
    const fs::path own = install_root() / "venv/bin/python3";
    return !has_pytorch(find_program("python3")) && has_pytorch(own) ? own.string() : "python3";
  }();
  return program;
}

}  // namespace kg
