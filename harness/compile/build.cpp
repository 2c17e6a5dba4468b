#include "compile/build.hpp"

#include <algorithm>

#include "compile/archs.hpp"
#include "compile/cache.hpp"
#include "compile/diagnostics.hpp"
#include "compile/gpu_targets.hpp"
#include "compile/simulator_gaps.hpp"
#include "compile/tvm_bindings.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace kg::compile {
namespace {

/// A missing compiler stops only its own plugin. So does a bad path to one that nobody asked for.
template <class MakePlan>
Product planned(const PluginTarget& target, MakePlan make_plan) {
  try {
    return {target, make_plan()};
  } catch (const Error& error) {
    if (error.code() != Exit::kNoVerdict && !target.guessed) throw;
    return {.target = target, .status = BuildStatus::kSkipped, .reason = error.what()};
  }
}

void plan_tvm_modules(const Project& project, const BuildRequest& request, Planner& planner, Build& build) {
  for (const TvmModule& module : tvm_modules(project.config().tvm_functions)) {
    const bool gpu = is_gpu(module.backend);
    if (!is_wanted(module.backend, project, request) && !(gpu && names_emulator(project, request))) continue;
    PluginTarget target{.backend = module.backend,
                        .archs = module.archs,
                        .declared = true,
                        .tag = translate::plain_file_name(module.module.stem())};
    if (module.backend != Backend::kCpu) {
      const Archs devices = archs_of_devices(request.rocm_path);
      if ((module.backend == Backend::kCuda ? devices.cuda : devices.hip).empty())
        target.absent = target.archs;
    }
    if (module.backend == Backend::kHip || (gpu && names_emulator(project, request)))
      choose_emulated_archs(project, request, target);
    build.products.push_back(planned(target, [&] { return planner.host_binding(target, module.binding); }));
  }
}

std::string first_error(const std::vector<translate::Remark>& errors) {
  if (errors.empty()) return "it does not compile";
  return errors.front().where.empty() ? errors.front().what
                                      : shown(errors.front().where) + ": " + errors.front().what;
}

void record_failure(const Made& made, Product& product) {
  product.errors = errors_in(made.log, product.plan.own_files);
  product.reason = first_error(product.errors);
  product.status = BuildStatus::kFailed;
  if (const std::string header = lacking(made.log, product.target.backend == Backend::kCuda);
      !header.empty()) {
    product.status = BuildStatus::kSkipped;
    product.reason = fmt::format("{} is installed without {}", product.plan.compiler, header);
  } else if (only_inline_ptx_failed(made.log) && product.target.guessed &&
             !product.plan.recipe.library.empty()) {
    // No case may ever reach it, and nobody asked for this arch. If one does, the simulator says so.
    product.status = BuildStatus::kSkipped;
  } else {
    product.needs_other_arch = only_arch_features_failed(made.log);
    product.log = cache_folder() / "units" / (hash_text(made.log) + ".log");
    write_file(product.log, made.log);
  }
}

/// Translation made these lines compile. In a port of the authors' own, ROCm would stop at them.
bool fails_as_a_port(Product& product) {
  std::erase_if(product.plan.rejected, [&](const translate::Remark& line) {
    if (!product.plan.own_port.contains(line.where.substr(0, line.where.rfind(':')))) return false;
    product.errors.push_back(
        {line.where, "ROCm rejects this line of a source that has an AMD branch: " + line.what});
    return true;
  });
  if (product.errors.empty()) return false;
  product.status = BuildStatus::kFailed;
  product.reason = first_error(product.errors);
  product.plan.translated = false;
  return true;
}

void make_all(std::vector<Product>& products) {
  std::vector<Recipe> recipes;
  recipes.reserve(products.size());
  for (const Product& product : products) recipes.push_back(product.plan.recipe);
  const std::vector<Made> all = make(recipes, true);
  for (std::size_t i = 0; i < all.size(); ++i) {
    Product& product = products[i];
    const Made& made = all[i];
    if (product.status == BuildStatus::kSkipped) continue;
    product.fresh = made.fresh;
    product.plan.rejected.merge(ported_lines_in(made.log, product.plan.own_files));
    if (!made.ok) {
      record_failure(made, product);
      continue;
    }
    if (fails_as_a_port(product)) continue;
    product.library = made.library;
    product.objects = made.objects;
    product.undefined = made.undefined;
    const bool no_device = !product.target.absent.empty() && product.target.absent == product.target.archs;
    product.status = no_device || made.library.empty() ? BuildStatus::kCompiledOnly : BuildStatus::kBuilt;
  }
}

/// The units are in the cache by now, so this only links.
void make_twins(std::vector<Product>& products) {
  for (Product& product : products) {
    if (product.library.empty() || !product.plan.twin) continue;
    const Made made = make({*product.plan.twin}, false).front();
    product.twin = made.library;
  }
}

/// Code for one kind of matrix core, say, is not wrong for failing on an arch that nobody asked for.
void skip_guesses_of_another_arch(std::vector<Product>& singles) {
  const auto guess_compiled = [](const Product& product) {
    return product.target.guessed && product.status == BuildStatus::kCompiledOnly;
  };
  if (std::ranges::none_of(singles, guess_compiled)) return;
  for (Product& product : singles) {
    if (!product.target.guessed || !product.needs_other_arch) continue;
    product.status = BuildStatus::kSkipped;
    product.target.declared = false;
    product.reason =
        fmt::format("it uses what this arch lacks, and nothing names the arch ({})", product.reason);
    product.errors.clear();
  }
}

}  // namespace

std::string shown(const std::string& place) {
  std::error_code ignored;
  const std::string here = (fs::current_path(ignored) / "").string();
  return here.size() > 1 && place.starts_with(here) ? place.substr(here.size()) : place;
}

std::string Product::title() const {
  if (is_suite()) return "the suites";
  return target.archs.empty() ? target.title() : target.title() + " " + join(target.archs, " ");
}

bool Build::has_binding() const {
  return std::ranges::any_of(products, [](const Product& product) {
    return !product.is_suite() && !product.plan.recipe.library.empty();
  });
}

std::set<translate::Remark> Build::rejected() const {
  std::set<translate::Remark> lines;
  for (const Product& product : products)
    lines.insert(product.plan.rejected.begin(), product.plan.rejected.end());
  return lines;
}

Exit Build::exit() const {
  const bool nothing = std::ranges::all_of(
      products, [](const Product& product) { return product.status == BuildStatus::kSkipped; });
  Exit code = nothing && python_files.empty() ? Exit::kNoVerdict : Exit::kPassed;
  for (const Product& product : products) {
    if (product.status == BuildStatus::kFailed) code = worst(code, Exit::kFailed);
    if (product.status == BuildStatus::kSkipped && product.target.declared)
      code = worst(code, Exit::kNoVerdict);
  }
  return code;
}

Build plan_build(const Project& project, const BuildRequest& request) {
  Build build{project.name(), project.config(), {}, project.python_files()};
  Planner planner(project, request);
  for (const PluginTarget& target : choose_targets(project, request)) {
    Product product = planned(target, [&] { return planner.plugin(target); });
    const bool lacks_nvcc =
        target.guessed && target.backend == Backend::kCuda && product.status == BuildStatus::kSkipped;
    if (!lacks_nvcc) build.products.push_back(std::move(product));
  }
  plan_tvm_modules(project, request, planner, build);
  if (!project.suites().sources.empty()) {
    build.products.push_back(planned({.declared = true}, [&] { return planner.suites(); }));
  }
  for (const Backend backend : request.backends) {
    const auto serves = [&](const Product& product) {
      return product.target.backend == backend ||
             (backend == Backend::kEmu && !product.target.emulated.empty());
    };
    if (std::ranges::any_of(build.products, serves) ||
        (!build.python_files.empty() && backend != Backend::kSim))
      continue;
    build.products.push_back({.target = {.backend = backend, .declared = true},
                              .status = BuildStatus::kSkipped,
                              .reason = "none of the sources is for this backend"});
  }
  return build;
}

Build build_project(const Project& project, const BuildRequest& request) {
  Build build = plan_build(project, request);
  make_all(build.products);

  // A compiler stops at the first arch that fails, which says nothing of the others.
  std::vector<Product> singles;
  Planner planner(project, request);
  std::erase_if(build.products, [&](const Product& product) {
    const PluginTarget& whole = product.target;
    if (product.status != BuildStatus::kFailed || whole.simulated() ||
        whole.vendor == translate::Vendor::kNone || whole.archs.size() < 2)
      return false;
    for (const std::string& arch : whole.archs) {
      PluginTarget one = whole;
      one.archs = {arch};
      one.tag = arch;
      for (Words* list : {&one.absent, &one.emulated})
        std::erase_if(*list, [&](const std::string& other) { return other != arch; });
      singles.push_back({one, planner.plugin(one)});
    }
    return true;
  });
  make_all(singles);
  skip_guesses_of_another_arch(singles);
  build.products.insert(build.products.begin(), singles.begin(), singles.end());
  make_twins(build.products);
  excuse_simulator_gaps(build.products);
  return build;
}

void copy_libraries(Build& build, const fs::path& folder) {
  for (Product& product : build.products) {
    if (product.library.empty()) continue;
    const auto copy_to = [&](const fs::path& copy, fs::path& library) {
      if (product.plan.recipe.per_case) write_file(recipe_path(copy), read_file(recipe_path(library)));
      write_file(copy, read_file(library));
      library = copy;
    };
    copy_to(fs::absolute(folder / product.library.filename()), product.library);
    if (!product.twin.empty()) copy_to(emulator_twin(product.library), product.twin);
  }
}

std::vector<Instance> build_instances(const fs::path& plugin, const std::vector<std::string>& definitions) {
  if (std::error_code ignored; !fs::exists(recipe_path(plugin), ignored)) {
    const std::string error =
        fmt::format("it is compiled per case, which needs the {} that `kernelgate build` writes beside it",
                    recipe_path(plugin).filename().string());
    return std::vector<Instance>(definitions.size(), {{}, error});
  }
  const Recipe recipe = Recipe::from_bytes(read_file(recipe_path(plugin)));
  std::vector<Recipe> recipes;
  recipes.reserve(definitions.size());
  for (const std::string& lines : definitions) recipes.push_back(recipe.instance(lines));
  std::set<std::string> own;
  for (const Unit& unit : recipe.units) own.insert(unit.source);

  std::vector<Instance> instances;
  for (const Made& made : make(recipes, false)) {
    const std::string macros = join(split(trim(definitions[instances.size()]), '\n'), " ");
    instances.push_back(made.ok ? Instance{made.library}
                                : Instance{{},
                                           fmt::format("it does not compile with {}: {}", macros,
                                                       first_error(errors_in(made.log, own)))});
  }
  return instances;
}

}  // namespace kg::compile
