#include "cli/command.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>

#include "support/text.hpp"

namespace kg::cli {

void Options::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag_callback(name, [&value] { value = true; }, help);
}

void Options::text(const std::string& name, const std::string& label, std::string& value,
                   const std::string& help) {
  app_.add_option(name, value, help)->type_name(label)->default_str(value);
}

void Options::required(const std::string& name, const std::string& label, std::string& value,
                       const std::string& help) {
  app_.add_option(name, value, help)->type_name(label)->required();
}

void Options::repeated(const std::string& name, const std::string& label, std::vector<std::string>& values,
                       const std::string& help) {
  // Extra words would swallow the positional ones that follow an option.
  app_.add_option(name, values, help)->type_name(label)->allow_extra_args(!name.starts_with('-'));
}

void Options::command_line(std::vector<std::string>& words, const std::string& help) {
  repeated("command", "-- COMMAND", words, help);
  command_line_ = &words;
}

void Options::choose(const std::string& name, const std::vector<std::string>& words, const std::string& usual,
                     const std::function<void(std::size_t index)>& set, const std::string& help) {
  const auto parse = [=](const std::string& word) {
    const auto found = std::ranges::find(words, word);
    if (found == words.end()) throw bad_input("{} takes one of {}, not '{}'", name, join(words, ", "), word);
    set(found - words.begin());
  };
  app_.add_option_function<std::string>(name, parse, help)->type_name(join(words, "|"))->default_str(usual);
}

void Options::choice(const std::string& name, std::string& value, const std::vector<std::string>& allowed,
                     const std::string& help) {
  choice(name, value, allowed, std::identity(), help);
}

void Options::level(const std::string& name, Level& value, const std::vector<Level>& allowed,
                    const std::string& help) {
  choice(name, value, allowed, [](Level one) { return to_text(one); }, help);
}

void Options::backends(std::vector<Backend>& values, const std::string& help) {
  const auto parse = [&values](const std::vector<std::string>& words) { values = parse_backends(words); };
  app_.add_option_function<std::vector<std::string>>("--plugin", parse,
                                                     fmt::format(fmt::runtime(help), backend_choices()))
      ->type_name("NAME")
      ->allow_extra_args(false);
}

void Options::integer(const std::string& name, std::int64_t& value, std::int64_t least, std::int64_t most,
                      const std::string& help) {
  const auto parse = [=, &value](const std::string& word) {
    const auto parsed = parse_integer(word);
    if (!parsed || *parsed < least || *parsed > most) {
      throw bad_input("{} takes a whole number from {} to {}, not '{}'", split(name, ',').front(), least,
                      most, word);
    }
    value = *parsed;
  };
  const bool has_default = value >= least && value <= most;
  app_.add_option_function<std::string>(name, parse, help)
      ->type_name("N")
      ->default_str(has_default ? std::to_string(value) : "");
}

void Options::number(const std::string& name, const std::string& label, double& value, double least,
                     double most, const std::string& help) {
  const auto parse = [=, &value](const std::string& word) {
    double parsed = 0;
    const char* last = word.data() + word.size();
    const auto [end, error] = std::from_chars(word.data(), last, parsed);
    if (error != std::errc() || end != last || !(parsed >= least && parsed <= most)) {
      throw bad_input("{} takes a number from {} to {}, not '{}'", name, least, most, word);
    }
    value = parsed;
  };
  const bool has_default = value >= least && value <= most;
  app_.add_option_function<std::string>(name, parse, help)
      ->type_name(label)
      ->default_str(has_default ? fmt::format("{}", value) : "");
}

std::vector<Command>& commands() {
  static std::vector<Command> list;
  return list;
}

Exit dispatch(int argc, char** argv) {
  CLI::App app("Checks, tunes and times GPU kernels.", "kernelgate");
  app.set_version_flag("--version", "kernelgate " KERNELGATE_VERSION);
  app.require_subcommand(1);
  app.footer(
      "'kernelgate COMMAND --help' shows options and examples.\n"
      "Exit codes: 0 passed, 1 failed, 2 bad usage or input, 3 no verdict.");

  std::vector<std::string> names;
  std::vector<std::string>* command_line = nullptr;
  for (const Command& command : commands()) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    parser->group(command.summary.empty() ? "" : "Commands");
    parser->footer("Examples:\n  " + join(command.examples, "\n  "));
    Options options(*parser);
    command.declare(options);
    names.push_back(command.name);
    if (argc >= 2 && command.name == argv[1]) command_line = options.command_line();
  }

  if (argc < 2) {
    fmt::print(stderr, "{}", app.help());
    return Exit::kBadInput;
  }
  const std::string name = argv[1];
  const auto chosen = std::find(names.begin(), names.end(), name);
  if (chosen == names.end() && !name.starts_with('-')) {
    throw bad_input("there is no command '{}'{}", name, suggestion(name, names));
  }
  // CLI11 gives a meaning to some words even after `--`, such as "[a,b]".
  char** const end = argv + argc;
  char** const dashes = command_line != nullptr ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (dashes != end) command_line->insert(command_line->end(), dashes + 1, end);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::kPassed : Exit::kBadInput;
  }
  if (chosen == names.end()) throw bad_input("the command comes first; see 'kernelgate --help'");
  return commands()[chosen - names.begin()].run();
}

}  // namespace kg::cli
