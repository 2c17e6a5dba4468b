#include "compile/planner.hpp"

#include <algorithm>

#include "compile/search.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "translate/gpu_syntax.hpp"
#include "translate/own_port.hpp"
#include "translate/simulated_archs.hpp"

namespace kg::compile {
namespace {

/// nvcc hands its arguments to a shell, and splits some of them at commas.
bool safe_for_nvcc(const std::string& word) {
  return shell_quote(word) == word && word.find(',') == std::string::npos;
}

/// nvcc writes a file's name into the PTX with no escapes.
bool fits_line_table(const translate::Closure::Member& member) {
  return member.file->path().string().find_first_of("\"\\\n") == std::string::npos;
}

bool is_link_flag(const std::string& flag) {
  return flag.starts_with("-l") ? flag != "-lineinfo" : flag.starts_with("-L") || flag.starts_with("-Wl,");
}

/// The simulator compiles host and device code in one pass, with the macros of the vendor's device pass.
Words vendor_macros(const PluginTarget& target, bool translated) {
  if (!target.simulated())
    return target.vendor == translate::Vendor::kAmd ? Words{"__HIP_PLATFORM_AMD__", "USE_ROCM"} : Words{};
  if (target.branch.empty()) return {};
  Words macros = target.vendor == translate::Vendor::kNvidia
                     ? Words{"KG_SIM_CUDA", "__CUDACC__", "__CUDACC_VER_MAJOR__=12", "__CUDACC_VER_MINOR__=5"}
                     : Words{translated ? "KG_SIM_TRANSLATED" : "KG_SIM_HIP",
                             "__HIPCC__",
                             "__HIP__",
                             "__HIP_PLATFORM_AMD__",
                             "__HIP_DEVICE_COMPILE__",
                             "__AMDGCN__",
                             "__AMDGPU__",
                             "USE_ROCM"};
  if (!target.simulated_arch.empty()) append(macros, translate::arch_macros(target.simulated_arch));
  return macros;
}

/// The user's own definition of a vendor's macro wins.
Words all_defines(const PluginTarget& target, bool translated, const Words& own) {
  const auto name_of = [](const std::string& definition) {
    return definition.substr(0, definition.find('='));
  };
  Words defines = vendor_macros(target, translated);
  std::erase_if(defines, [&](const std::string& macro) {
    return std::ranges::any_of(own,
                               [&](const std::string& other) { return name_of(other) == name_of(macro); });
  });
  append(defines, own);
  return defines;
}

std::string note_for(const PluginTarget& target, const LibraryPlan& plan) {
  Words parts;
  if (!target.branch.empty()) parts.emplace_back(target.branch == "amd" ? "AMD branch" : "CUDA branch");
  if (plan.translated) parts.emplace_back("as translated");
  if (!plan.replacements.empty()) parts.push_back(plan.replacements);
  return join(parts, ", ");
}

void survey(const translate::Closure& closure, LibraryPlan& plan) {
  for (const translate::Closure::Member& member : closure.members()) {
    const std::string path = member.file->path();
    plan.own_files.insert(path);
    const translate::Tokens& tokens = member.file->tokens();
    const auto unquoted = [&](int i) {
      return std::string(tokens[i].text.substr(1, tokens[i].text.size() - 2));
    };
    for (int i = 0; i < tokens.size(); ++i) {
      if (tokens[i] == "KG_KERNEL" && tokens[i + 2].text.starts_with('"') &&
          tokens[i + 4].text.starts_with('"')) {
        plan.bound.emplace(unquoted(i + 2), unquoted(i + 4));
      }
    }
    for (const translate::KernelDefinition& kernel : translate::find_kernels(tokens)) {
      plan.kernels.insert({kernel.name, fmt::format("{}:{}", path, kernel.line)});
    }
  }
}

/// It changes with every source. So it has a unit of its own, and an edit compiles only the edited file
/// again.
Unit fingerprint_unit(const Recipe& recipe, const HostCompiler& host) {
  std::string keys;
  for (const Unit& unit : recipe.units) {
    keys += unit.identity + join(unit.words, " ");
    // Past the #line, so that moving the folder keeps the stored tuning.
    for (const auto& file : unit.files) keys += hash_text(file.second.substr(file.second.find('\n') + 1));
  }
  Unit unit{"fingerprint.cpp", host.identity, host.program, "fingerprint.cpp"};
  unit.words.emplace_back("-fPIC");
  unit.files[unit.main] =
      fmt::format("extern const char kg_library_fingerprint[] = \"{}\";\n", hash_text(keys));
  return unit;
}

/// Tells the units that declare kernels what they are part of.
void stamp(const PluginTarget& target, const std::vector<std::size_t>& bindings, LibraryPlan& plan) {
  std::string lines =
      "extern const char kg_library_fingerprint[];\n#define KG_FINGERPRINT kg_library_fingerprint\n";
  for (const auto& [name, value] : {std::pair("KG_ARCHS", join(target.archs, "|")),
                                    {"KG_NOTE", plan.note},
                                    {"KG_BRANCH", target.variant_suffix()}}) {
    if (!value.empty()) lines += fmt::format("#define {} {}\n", name, translate::c_literal(value));
  }
  for (const std::size_t index : bindings) {
    Unit& unit = plan.recipe.units[index];
    unit.files[unit.main].insert(0, lines);
  }
}

Recipe linked_for_emulator(Recipe recipe, const Toolchain& toolchain) {
  std::erase_if(recipe.libraries,
                [](const std::string& flag) { return flag == "-lcuda" || flag.starts_with("-lcudart"); });
  append(recipe.libraries, toolchain.emulator_link);
  return recipe;
}

}  // namespace

const HostCompiler& Planner::host() {
  if (!host_) host_ = find_host_compiler();
  return *host_;
}

const fs::path* Planner::tvm_folder(const translate::Closure& closure) {
  const bool certain = closure.includes("tvm/ffi/", true) || closure.includes("kernelgate/tvm_ffi");
  if (!certain && !closure.includes("tvm/ffi/") && !closure.includes("dlpack/")) return nullptr;
  if (!tvm_) tvm_ = find_tvm_ffi();
  if (!*tvm_ && certain) {
    throw no_verdict(
        "{} needs TVM-FFI: pip install apache-tvm-ffi, or set TVM_FFI_HOME to that package's folder",
        closure.source().filename().string());
  }
  return *tvm_ ? &**tvm_ : nullptr;
}

Unit Planner::unit(const PluginTarget& target, const config::Compilation& compilation,
                   const Toolchain& toolchain, const translate::Closure& closure,
                   translate::Translation translation) {
  Unit unit{closure.source(), toolchain.identity, toolchain.compile,
            "unit_" + translate::plain_file_name(closure.source()), std::move(translation.files)};
  const bool nvcc = target.backend == Backend::kCuda && target.vendor != translate::Vendor::kNone;
  if (closure.source().extension() == ".c" && target.vendor == translate::Vendor::kNone) {
    std::replace(std::ranges::find(unit.words, "-x"), unit.words.end(), std::string("c++"), std::string("c"));
    std::ranges::replace(unit.words, "-std=c++20", "-std=c11");
  }
  if (nvcc && !std::ranges::all_of(closure.members(), fits_line_table)) std::erase(unit.words, "-lineinfo");
  std::string& main = unit.files[unit.main];
  for (const std::string& definition :
       all_defines(target, project_.config().translate && !closure.is_hip(), compilation.defines)) {
    if (nvcc && !safe_for_nvcc(definition)) {
      main += define_line(definition);
    } else {
      unit.words.push_back("-D" + definition);
    }
  }
  const auto search = [&](const char* option, const fs::path& folder) {
    std::string name = folder;
    if (nvcc && !safe_for_nvcc(name))
      name = unit.links.emplace(fmt::format("folder{}", unit.links.size()), folder).first->first;
    append(unit.words, option == std::string_view("-I") ? Words{"-I" + name} : Words{option, name});
  };
  search("-I", sdk_folder());
  // For a header that a macro names, which the translator cannot follow.
  for (const fs::path& folder : compilation.includes) search("-I", folder);
  if (!nvcc) search("-iquote", closure.source().parent_path());
  if (const fs::path* tvm = tvm_folder(closure)) search("-isystem", *tvm / "include");
  if (target.simulated()) search("-isystem", sdk_folder() / "kernelgate/port/sim");
  std::ranges::copy_if(compilation.flags, std::back_inserter(unit.words),
                       [](const std::string& flag) { return !is_link_flag(flag); });

  if (closure.mentions("KG_REPLACE"))
    main += fmt::format("#define KG_REPLACE(function) {}\n", translation.replaced.empty() ? 0 : 1);
  if (target.vendor == translate::Vendor::kAmd) main += "#include <hip/hip_runtime.h>\n";
  for (const std::string& header : translation.prelude) main += fmt::format("#include <{}>\n", header);
  main += fmt::format("{}#include \"{}\"\n", translation.declarations, translation.entry);
  return unit;
}

LibraryPlan Planner::plan(const PluginTarget& target, const config::Compilation& compilation,
                          const Toolchain& toolchain, const std::string& role) {
  LibraryPlan plan{.compiler = toolchain.label};
  Recipe& recipe = plan.recipe;
  std::vector<std::size_t> bindings;
  std::set<std::string> replaced;
  const fs::path* tvm = nullptr;
  for (const fs::path& source : compilation.sources) {
    const translate::Closure closure = project_.closure(source, compilation);
    translate::Translation translation =
        translate::translate(closure, {target.vendor, target.simulated(), project_.config().translate});
    survey(closure, plan);
    plan.translated = plan.translated || translation.ported;
    plan.rejected.merge(translation.rejected);
    plan.own_port.merge(translate::files_of_own_port(closure));
    replaced.insert(translation.replaced.begin(), translation.replaced.end());
    if (is_binding(closure) || closure.mentions("KG_SUITE")) bindings.push_back(recipe.units.size());
    recipe.per_case = recipe.per_case || (is_binding(closure) && closure.mentions("per_case"));
    if (tvm == nullptr) tvm = tvm_folder(closure);
    recipe.units.push_back(unit(target, compilation, toolchain, closure, std::move(translation)));
    recipe.units.back().title =
        source.filename().string() + (!target.backend ? "" : " for " + target.title());
  }
  if (!replaced.empty())
    plan.replacements = join({replaced.begin(), replaced.end()}, " and ") + " replaced by the binding";
  plan.note = note_for(target, plan);
  if (bindings.empty()) return plan;

  recipe.units.push_back(fingerprint_unit(recipe, host()));
  stamp(target, bindings, plan);
  recipe.library = fmt::format("lib{}_{}.so", project_.name(), role);
  for (const std::string& source : toolchain.support) {
    Unit& unit = recipe.units.emplace_back(Unit{source, host().identity, host().program, "support.cpp"});
    append(unit.words, toolchain.support_flags);
    unit.words.push_back("-I" + sdk_folder().string());
    unit.files[unit.main] =
        fmt::format("#include <{}>\n", fs::path(source).lexically_relative(sdk_folder()).string());
  }
  recipe.linker = host().program;
  append(recipe.linker, {"-shared", "-Wl,--no-undefined,--no-demangle", "-Xlinker",
                         "--version-script=" + (sdk_folder() / "kernelgate/exports.map").string()});
  for (const std::string& flag : compilation.flags) {
    const bool relative = flag.starts_with("-L") && flag.size() > 2;
    if (is_link_flag(flag))
      recipe.libraries.push_back(relative ? "-L" + (project_.folder() / flag.substr(2)).string() : flag);
  }
  if (tvm != nullptr)
    append(recipe.libraries,
           {*tvm / "lib/libtvm_ffi.so", "-Xlinker", "-rpath", "-Xlinker", *tvm / "lib", "-ldl"});
  if (!toolchain.emulator_link.empty()) plan.twin = linked_for_emulator(recipe, toolchain);
  append(recipe.libraries, toolchain.link);
  if (plan.twin && is_only_emulated(target)) {
    recipe = *plan.twin;
    plan.twin.reset();
  }
  return plan;
}

bool Planner::is_only_emulated(const PluginTarget& target) const {
  return !request_.keeps_libraries && !target.emulated.empty() && target.absent == target.archs;
}

LibraryPlan Planner::plugin(const PluginTarget& target) {
  Toolchain toolchain = target.simulated() ? simulator_toolchain(host())
                        : target.backend == Backend::kCuda
                            ? cuda_toolchain(host(), request_.cuda_home, target.archs)
                        : target.backend == Backend::kHip ? hip_toolchain(request_.rocm_path, target.archs)
                                                          : cpu_toolchain(host());
  if (is_only_emulated(target)) trace_host_code(toolchain, target.backend == Backend::kCuda);
  return plan(target, project_.compilation(target.vendor, target.simulated()), toolchain,
              target.backend_name() + (target.tag.empty() ? "" : "_" + target.tag));
}

LibraryPlan Planner::suites() {
  Toolchain toolchain = cpu_toolchain(host());
  // A fused multiply-add would round a reference's fp32 steps differently from their definition.
  append(toolchain.compile, {"-ffp-contract=off", "-fno-math-errno"});
  return plan({}, project_.suites(), toolchain, "suites");
}

LibraryPlan Planner::host_binding(const PluginTarget& target, const fs::path& binding) {
  return plan({}, {.sources = {binding}}, cpu_toolchain(host()), target.backend_name() + "_" + target.tag);
}

}  // namespace kg::compile
