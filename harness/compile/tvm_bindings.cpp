#include "compile/tvm_bindings.hpp"

#include <algorithm>

#include "compile/cache.hpp"
#include "compile/project.hpp"
#include "inspect/gpu_code.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace kg::compile {
namespace {

using config::TvmFunction;

constexpr std::string_view kExportPrefix = "__tvm_ffi_";

std::map<fs::path, std::vector<TvmFunction>> by_module(const std::vector<TvmFunction>& functions,
                                                       bool sources) {
  std::map<fs::path, std::vector<TvmFunction>> groups;
  for (const TvmFunction& function : functions) {
    if (std::error_code ignored; !fs::is_regular_file(function.module, ignored)) {
      throw bad_input("{}: there is no module {}", function.where, function.module.string());
    }
    if (is_source_name(function.module) == sources) groups[function.module].push_back(function);
  }
  return groups;
}

std::string literals(std::vector<std::string> texts) {
  std::ranges::transform(texts, texts.begin(),
                         [](const std::string& text) { return translate::c_literal(trim(text)); });
  return "{" + join(texts, ", ") + "}";
}

/// `callee` is the C++ for what kg::TvmCall::invoke takes.
std::string declaration(const TvmFunction& function, const std::string& callee) {
  std::string text =
      fmt::format("KG_KERNEL({}, {}, [](const kg::Call& call) {{ kg::TvmCall(call).invoke({}, {}); }})",
                  translate::c_literal(function.op), translate::c_literal(function.variant), callee,
                  literals(function.arguments));
  for (const std::string& limit : function.only) {
    const std::vector<std::string> sides = split(limit, '=');
    if (sides.size() != 2)
      throw bad_input("{}: '{}' in `only` is not like \"cols=1024|4096\"", function.where, printable(limit));
    text +=
        fmt::format(".only({}, {})", translate::c_literal(trim(sides[0])), literals(split(sides[1], '|')));
  }
  for (const std::string& tensor : function.settled)
    text += fmt::format(".settled({})", translate::c_literal(tensor));
  if (function.contiguous) text += ".contiguous()";
  if (function.aligned > 0) text += fmt::format(".aligned({})", function.aligned);
  if (function.capturable) text += ".capturable()";
  return text;
}

fs::path stored(const std::string& text, const std::string& name) {
  fs::path path = cache_folder() / "bindings" / hash_text(text) / name;
  if (!fs::exists(path) || read_file(path) != text) write_file(path, text);
  return path;
}

bool exports(const translate::Tokens& tokens, const std::string& name) {
  for (int i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "TVM_FFI_DLL_EXPORT_TYPED_FUNC" && tokens[i + 2] == name) return true;
  }
  return false;
}

void require_export(const std::string& bytes, const TvmFunction& function) {
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = bytes.find(kExportPrefix, at)) != std::string::npos;) {
    at += kExportPrefix.size();
    const std::string name = bytes.c_str() + at;
    const bool plain = !name.starts_with('_') && name.find('.') == std::string::npos;
    if (name == function.function) return;
    if (plain && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  throw bad_input("{}: {} exports no function '{}'; it has {}", function.where, function.module.string(),
                  function.function,
                  names.empty() ? "none, so it is not a TVM-FFI module" : printable(join(names, ", ")));
}

}  // namespace

std::vector<fs::path> tvm_source_bindings(const std::vector<TvmFunction>& functions,
                                          translate::SourceFiles& files) {
  std::vector<fs::path> bindings;
  for (const auto& [module, group] : by_module(functions, true)) {
    // What load_inline puts in front of a source.
    std::string text;
    for (const char* header :
         {"container/tensor.h", "dtype.h", "error.h", "extra/c_env_api.h", "function.h"}) {
      text += fmt::format("#include <tvm/ffi/{}>\n", header);
    }
    const std::string path = module.string();
    text += fmt::format("#include <kernelgate/tvm_ffi.hpp>\n#include {}\n",
                        path.find('"') == std::string::npos ? '"' + path + '"' : '<' + path + '>');
    for (const TvmFunction& function : group) {
      std::string name = function.function;
      if (!exports(files.get(module).tokens(), name)) {
        name = "kg_" + hash_text(text);
        text += fmt::format("TVM_FFI_DLL_EXPORT_TYPED_FUNC({}, ({}));\n", name, function.function);
      }
      text += declaration(function, std::string(kExportPrefix) + name) + ";\n";
    }
    bindings.push_back(stored(text, "binding_" + translate::plain_file_name(module)));
  }
  return bindings;
}

std::vector<TvmModule> tvm_modules(const std::vector<TvmFunction>& functions) {
  std::vector<TvmModule> modules;
  for (const auto& [module, group] : by_module(functions, false)) {
    const std::string bytes = read_file(module);
    for (const TvmFunction& function : group) require_export(bytes, function);
    inspect::GpuCode code;
    inspect::read_gpu_code(module, code);
    TvmModule found{module};
    std::ranges::copy_if(code.archs, std::back_inserter(found.archs),
                         [](const std::string& arch) { return !arch.starts_with("compute_"); });
    found.backend = group.front().backend.value_or(code.archs.empty()                       ? Backend::kCpu
                                                   : code.archs.begin()->starts_with("gfx") ? Backend::kHip
                                                                                            : Backend::kCuda);
    if (found.backend == Backend::kEmu) found.backend = Backend::kHip;
    if (found.backend == Backend::kSim)
      throw bad_input("{}: the simulator needs the module's source, not {}", group.front().where,
                      module.string());

    // The hash makes this another plugin, with its own tuning, whenever the module is built again.
    std::string text = fmt::format("// {}\n#include <kernelgate/tvm_ffi.hpp>\n", hash_text(bytes));
    text += fmt::format("static kg::TvmModule loaded({});\n", translate::c_literal(module.string()));
    for (const TvmFunction& function : group) {
      text += declaration(function, fmt::format("loaded, {}", translate::c_literal(function.function)));
      text += ".supports([](const kg::Call&) { loaded.open(); });\n";
    }
    text += fmt::format("[[maybe_unused]] static const char* backend = kg::plugin().backend = {};\n",
                        translate::c_literal(to_text(found.backend)));
    text += "[[maybe_unused]] static const char* compiler = kg::plugin().compiler = \"apache-tvm-ffi\";\n";
    found.binding = stored(text, "binding_" + translate::plain_file_name(module.stem()) + ".cpp");
    modules.push_back(found);
  }
  return modules;
}

}  // namespace kg::compile
