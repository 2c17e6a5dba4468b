#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/backend.hpp"
#include "support/error.hpp"
#include "support/level.hpp"

namespace CLI {
class App;
}

namespace kg::cli {

/// A command's options. It keeps CLI11, which is slow to compile, in one file.
/// A name without dashes is positional. A variable's value at the call is shown as the default.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void flag(const std::string& name, bool& value, const std::string& help);
  void text(const std::string& name, const std::string& label, std::string& value, const std::string& help);
  void required(const std::string& name, const std::string& label, std::string& value,
                const std::string& help);
  /// An option that may be given many times, or any number of positional words.
  void repeated(const std::string& name, const std::string& label, std::vector<std::string>& values,
                const std::string& help);
  /// Another program's command line. The words after `--` are taken exactly as they stand.
  void command_line(std::vector<std::string>& words, const std::string& help);
  /// Where those words go, if the command takes any.
  std::vector<std::string>* command_line() const { return command_line_; }
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& allowed,
              const std::string& help);
  /// As above, for values of any type. `name_of` gives the word for each.
  template <class T, class Name>
  void choice(const std::string& name, T& value, const std::vector<T>& allowed, Name name_of,
              const std::string& help) {
    std::vector<std::string> words;
    words.reserve(allowed.size());
    for (const T& one : allowed) words.emplace_back(name_of(one));
    choose(
        name, words, std::string(name_of(value)),
        [&value, allowed](std::size_t index) { value = allowed[index]; }, help);
  }
  void level(const std::string& name, Level& value, const std::vector<Level>& allowed,
             const std::string& help);
  /// --plugin, where it takes only the name of a backend. `help` has {} for the list of them.
  void backends(std::vector<Backend>& values, const std::string& help);
  void integer(const std::string& name, std::int64_t& value, std::int64_t least, std::int64_t most,
               const std::string& help);
  void number(const std::string& name, const std::string& label, double& value, double least, double most,
              const std::string& help);

 private:
  void choose(const std::string& name, const std::vector<std::string>& words, const std::string& usual,
              const std::function<void(std::size_t index)>& set, const std::string& help);

  CLI::App& app_;
  std::vector<std::string>* command_line_ = nullptr;
};

struct Command {
  std::string name;
  std::string summary;                ///< Empty hides the command from the help.
  std::vector<std::string> examples;  ///< Whole command lines.
  std::function<void(Options&)> declare;
  std::function<Exit()> run;
};

std::vector<Command>& commands();

/// Adds a command at start-up. `Settings` has `void declare(Options&)` and `Exit run()`.
template <class Settings>
bool register_command(std::string name, std::string summary, std::vector<std::string> examples) {
  const auto settings = std::make_shared<Settings>();
  commands().push_back({std::move(name), std::move(summary), std::move(examples),
                        [settings](Options& options) { settings->declare(options); },
                        [settings] { return settings->run(); }});
  return true;
}

/// Parses the command line and runs the command that it names.
Exit dispatch(int argc, char** argv);

}  // namespace kg::cli
