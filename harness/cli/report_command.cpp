#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/verdict_options.hpp"
#include "render/report_input.hpp"
#include "render/report_renderer.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace kg::cli {
namespace {

struct Report {
  std::string results;
  std::string out = "site";
  PolicyOptions gating;
  bool json = false, hides_source = false;

  void declare(Options& options) {
    options.required("results", "DIR", results,
                     "A folder of result files from any number of nights, or one file");
    options.text("--out", "SITE", out, "The folder for the site; an earlier report there is replaced");
    gating.declare(options);
    gating.declare_archs(options);
    gating.declare_accepted(options);
    gating.declare_head_level(options);
    options.flag("--no-source", hides_source, "Leave the text of your source out of the pages on coverage");
    options.flag("--json", json, "Print one JSON document");
  }

  Exit run() const {
    if (out.empty()) throw bad_input("--out is empty");
    gate::Policy policy = gating.policy(config::load_for(gating.config));
    policy.needs_base = false;  // The first night has a report too.
    const render::ReportRenderer renderer;
    const ScratchFolder report_input;
    try {
      render::write_report_input(results, policy, !hides_source, report_input.path());
    } catch (const Error& error) {
      if (json && error.code() == Exit::kNoVerdict)
        fmt::print("{}",
                   json_text({{"verdict", "inconclusive"}, {"summary", error.what()}, {"index", nullptr}}));
      throw;
    }
    const render::DrawnReport drawn = renderer.draw(report_input.path(), out);

    const std::string index = fs::absolute(fs::path(out) / "index.html").lexically_normal();
    if (json) {
      fmt::print("{}",
                 json_text({{"verdict", drawn.verdict}, {"summary", drawn.headline}, {"index", index}}));
    } else {
      fmt::print("{}: {}\nWrote {}\n", drawn.verdict, printable(drawn.headline), printable(index));
    }
    return Exit::kPassed;
  }
};

[[maybe_unused]] const bool kReportRegistered = register_command<Report>(
    "report", "Draw results as a static site: what broke, what slowed, where and since when",
    {"kernelgate report results --out site", "kernelgate report from-a-contributor.csv --filter 'rope/*'"});

}  // namespace
}  // namespace kg::cli
