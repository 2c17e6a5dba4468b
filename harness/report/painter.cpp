#include "report/painter.hpp"

#include <unistd.h>

#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kg::report {

Painter::Painter() {
  // Python looks for modules in its working folder first, which must be ours and not the user's.
  python_.folder = install_root() / "share/kernelgate/reports";
  python_.environment = {{"MPLBACKEND", "svg"}, {"OPENBLAS_NUM_THREADS", "1"}, {"PYTHONUTF8", "1"}};
  if (!fs::exists(python_.folder / "kernelgate_report")) {
    throw bad_input("the report's Python package is missing from {}; build or install kernelgate again",
                    python_.folder.string());
  }

  const fs::path own = install_root() / "venv/bin";
  std::vector<std::string> folders = split(environment("PATH"), ':');
  folders.insert(folders.begin(), own);
  for (const std::string& folder : folders) {
    const fs::path program = fs::absolute(fs::path(folder) / "python3");
    if (access(program.c_str(), X_OK) != 0) continue;
    // An installed copy must leave no compiled files among its own.
    python_.words =
        folder == own ? std::vector<std::string>{program} : std::vector<std::string>{program, "-B"};
    Invocation probe = python_;
    probe.words.insert(probe.words.end(), {"-m", "kernelgate_report.probe"});
    if (run_captured(probe).code == 0) return;
  }
  throw bad_input(
      "the report needs Python 3.10 or later with matplotlib 3.6 or later and jinja2, and no python3 on PATH "
      "has them. To get them:\n"
      "  python3 -m venv ~/.venvs/kernelgate && . ~/.venvs/kernelgate/bin/activate\n"
      "  pip install {}",
      shell_quote(python_.folder.string()));
}

Drawn Painter::draw(const fs::path& handover, const fs::path& site) const {
  Invocation invocation = python_;
  invocation.words.insert(invocation.words.end(), {"-m", "kernelgate_report", fs::absolute(handover),
                                                   fs::absolute(site), KERNELGATE_VERSION});
  const Finished finished = run_captured(invocation);
  const std::vector<std::string> lines = split(trim(finished.out), '\n');
  if (finished.code == 2) throw bad_input("{}", trim(finished.err));
  if (finished.code != 0 || lines.size() < 2) {
    throw bad_input("{} ended with code {} while drawing the report\n{}", invocation.words[0], finished.code,
                    trim(finished.err));
  }
  return {lines[lines.size() - 2], lines.back()};
}

}  // namespace kg::report
