// Measures the size of three years of nights, and what `gate --latest` takes to judge the last of them.
//
//   ninja -C build three_years && build/bin/three_years NEW-FOLDER [NIGHTS]
//
// The nights are made up from the rows of examples/results: six archs with eight cards each, 120 timed cases
// in five runs, and 42,240 checks, which is the full level of the bundled ops. There is a new commit and
// build each night. Each week one op's errors change and some cases are added, and each month some are
// dropped.
//
// As plain CSV that is 80 GB, so old nights go straight to the code with which `compact` writes its archives.
// The last 32 nights of timings and the last two of checks are written plain, and the command compacts them.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <random>
#include <tuple>

#include "results/archiver.hpp"
#include "results/provenance.hpp"
#include "results/store.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace {

using namespace kg;
using namespace kg::results;

constexpr std::int64_t kDay = 86'400;
constexpr int kArchs = 6;
constexpr int kCards = 8;
constexpr int kRuns = 5;
constexpr int kFullCasesForEachQuickOne = 20;

/// One arch's runner.
class Runner {
 public:
  Runner(fs::path folder, int number)
      : folder_(std::move(folder)), arch_(fmt::format("arch_{}", number)), random_(number) {
    const fs::path examples = fs::path(KERNELGATE_SOURCE_DIR) / "examples/results/sm_90";
    timings_ = read_rows<TimingRow>(examples);
    std::erase_if(timings_,
                  [first = timings_[0].common.run](const TimingRow& row) { return row.common.run != first; });
    for (int i = 0; i < kCards * std::ssize(timings_); ++i) card_factors_.push_back(uniform(0.99, 1.01));
    for (CheckRow row : read_rows<CheckRow>(examples)) {
      row.level = "full";
      row.common.arch = arch_;
      const std::string name = row.common.case_name;
      for (int i = 0; i < kFullCasesForEachQuickOne; ++i) {
        row.common.case_name = fmt::format("{} n={}", name, i * 1000 + random_() % 1000);
        if (row.bound_used) row.bound_used = uniform(0, 1);
        checks_.push_back(row);
      }
    }
  }

  void run_night(Archiver& archiver, int night, std::int64_t seconds, int nights_left) {
    Common common{.commit = fmt::format("{0}{0}{0:.8}", hash_text(std::to_string(night))),
                  .device_id = fmt::format("GPU-{:036}", night % kCards)};
    const std::string build = hash_text(common.commit + arch_);
    if (night % 7 == 0) change_checks(night / 7);
    stamp(common, seconds);
    const fs::path check_file = folder_ / arch_ / fmt::format("check-{}.csv", common.run);
    table::ColumnTable checks = checks_of(common, build);
    if (nights_left < 2) {
      write_file(check_file, checks.text());
    } else {
      archiver.add_checks(check_file.string().append(table::kArchiveExtension), std::move(checks),
                          {arch_, {{seconds, seconds}}});
    }

    const std::string timings = timings_of(common, build, night % kCards, seconds);
    const fs::path timing_file = folder_ / arch_ / fmt::format("bench-{}.csv", common.run);
    if (nights_left < 32) {
      write_file(timing_file, timings);
    } else {
      archiver.add_timings(timing_file.string().append(table::kArchiveExtension), columns_of(timings));
    }
  }

 private:
  static table::ColumnTable columns_of(const std::string& text) {
    std::optional<table::ColumnTable> table = table::split_into_columns(text);
    if (!table) throw bad_input("the made-up results are not one table");
    return std::move(*table);
  }

  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

  void stamp(Common& common, std::int64_t seconds) {
    common.date = date_text(seconds);
    common.run = common.date;
    std::erase_if(common.run, [](char c) { return c == '-' || c == ':' || c == 'Z'; });
    common.run += fmt::format("000-{:012x}", random_() >> 16);
  }

  void change_checks(int week) {
    const std::size_t place = random_() % checks_.size();
    const CheckRow model = checks_[place];
    for (CheckRow& row : checks_) {
      if (row.bound_used && row.common.op == model.common.op) row.bound_used = uniform(0, 1);
    }
    for (int i = 0; i < 10; ++i) {
      checks_.insert(checks_.begin() + static_cast<std::ptrdiff_t>(place), model)->common.case_name +=
          fmt::format(" added={}", 10 * week + i);
    }
    if (week % 4 == 3) checks_.erase(checks_.begin() + 7 * week, checks_.begin() + 7 * week + 40);
    check_columns_ = columns_of(to_csv(checks_));
  }

  table::ColumnTable checks_of(const Common& common, const std::string& build) const {
    table::ColumnTable table = check_columns_;
    const std::vector<std::string> cells = {common.run, common.date, common.commit, common.device_id, build};
    const std::vector<int> places =
        table::places_in_header(table.header, {"run", "date", "commit", "device_id", "plugin_hash"});
    for (std::size_t i = 0; i < places.size(); ++i) {
      table::Column& column = table.columns[places[i]] = table::Column();
      for (std::int64_t row = 0; row < table.rows; ++row) column.add(cells[i]);
    }
    return table;
  }

  std::string timings_of(Common common, const std::string& build, int card, std::int64_t seconds) {
    std::string text = csv_header<TimingRow>();
    for (int run = 1; run <= kRuns; ++run) {
      stamp(common, seconds + 60 * run);
      for (std::size_t i = 0; i < timings_.size(); ++i) {
        TimingRow row = timings_[i];
        std::tie(row.common.run, row.common.date, row.common.commit, row.common.device_id, row.common.arch,
                 row.plugin_hash) =
            std::tie(common.run, common.date, common.commit, common.device_id, arch_, build);
        const double factor = card_factors_[card * timings_.size() + i] * uniform(0.997, 1.003);
        row.time_us *= factor;
        row.spread_pct = uniform(0, 0.3);
        for (std::optional<double>* rate : {&row.gb_per_s, &row.gflop_per_s, &row.roofline_pct})
          *rate = rate->value_or(0) / factor;
        text += csv_line(row);
      }
    }
    return text;
  }

  fs::path folder_;
  std::string arch_;
  std::mt19937_64 random_;
  std::vector<TimingRow> timings_;
  std::vector<double> card_factors_;
  std::vector<CheckRow> checks_;
  table::ColumnTable check_columns_;
};

/// Runs the program beside this one, and prints what it cost.
void measure(std::vector<std::string> words) {
  const std::string name = words[0];
  words.insert(words.begin(), program_path().parent_path() / "kernelgate");
  const auto start = std::chrono::steady_clock::now();
  int status = 0;
  rusage used{};
  wait4(spawn({.words = words}, {-1, -1, STDERR_FILENO}), &status, 0, &used);
  const auto in_seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  fmt::print("{:8} exit {}, {:.1f} s, {:.1f} s of CPU, {:.0f} MB\n", name, WEXITSTATUS(status),
             std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
             in_seconds(used.ru_utime) + in_seconds(used.ru_stime),
             static_cast<double>(used.ru_maxrss) * 1024 / 1e6);
}

void print_size(const fs::path& folder) {
  std::map<std::string, double> megabytes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    struct stat status{};
    if (!entry.is_regular_file() || stat(entry.path().c_str(), &status) != 0) continue;
    const std::string name = entry.path().filename();
    for (const std::string& kind :
         {name.substr(0, name.find('-')) + entry.path().extension().string(), std::string("all")})
      megabytes[kind] += static_cast<double>(status.st_blocks) * 512 / 1e6;
  }
  for (const auto& [kind, size] : megabytes) fmt::print("{:16} {:6.0f} MB on the disk\n", kind, size);
}

void make_nights(const fs::path& folder, int nights) {
  const std::int64_t tonight = current_seconds() - 3600;
  for (int arch = 0; arch < kArchs; ++arch) {
    Archiver archiver(folder, {});
    Runner runner(folder, arch);
    for (int night = 0; night < nights; ++night) {
      const int left = nights - 1 - night;
      runner.run_night(archiver, night, tonight - kDay * left, left);
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto nights = argc == 3 ? parse_integer(argv[2]).value_or(0) : 3 * 365;
  if (argc < 2 || argc > 3 || nights < 2 || nights > 4000 || fs::exists(argv[1]))
    throw bad_input("usage: three_years NEW-FOLDER [NIGHTS], with 2 to 4000 nights");
  const fs::path folder = argv[1];
  // In a child, so that the commands are not charged with the memory that this took.
  if (fork() == 0) {
    make_nights(folder, static_cast<int>(nights));
    return 0;
  }
  if (int status = 0; wait(&status) < 0 || status != 0) return 1;
  measure({"compact", folder});
  measure({"accept", folder, "--reason", "These cases were dropped on purpose"});
  print_size(folder);
  measure({"gate", folder, "--latest"});
  measure({"history", folder});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "three_years: %s\n", error.what());
  return 2;
}
