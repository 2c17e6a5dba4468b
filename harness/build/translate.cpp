#include "build/translate.hpp"

#include <algorithm>
#include <cctype>

#include "build/clang_syntax.hpp"
#include "build/gpu_syntax.hpp"
#include "build/vendor_names.hpp"
#include "support/error.hpp"

namespace kg::build {
namespace {

using Member = Closure::Member;

constexpr std::string_view kMaskedCalls[] = {
    "__shfl_sync",       "__shfl_up_sync",    "__shfl_down_sync",  "__shfl_xor_sync",
    "__ballot_sync",     "__any_sync",        "__all_sync",        "__match_any_sync",
    "__match_all_sync",  "__reduce_add_sync", "__reduce_min_sync", "__reduce_max_sync",
    "__reduce_and_sync", "__reduce_or_sync",  "__reduce_xor_sync", "__syncwarp"};

template <class Visit>
void for_each_mention(const Closure& closure, std::string_view name, Visit visit) {
  for (const Member& member : closure.members()) {
    const Tokens& tokens = member.file->tokens();
    for (int i = 0; i < tokens.size() && member.file->mentions(name); ++i) {
      if (tokens[i] == name) visit(*member.file, i);
    }
  }
}

/// Whether the token is in the body of a macro of its own name.
bool in_own_macro(const Tokens& tokens, int i) {
  return tokens[i].directive >= 0 && i >= tokens.first_of_code(i) &&
         tokens[tokens[i].directive + 2] == tokens[i].text;
}

/// Makes each 32-bit mask mean what ports take it to. Where the source widens masks itself, in a macro
/// of the call's own name, its way must be what is tested.
void widen_masks(const Closure& closure, const SourceFile& file, Edits& edits) {
  const Tokens& tokens = file.tokens();
  for (const std::string_view call : kMaskedCalls) {
    if (!file.mentions(call)) continue;
    bool wrapped = false;
    for_each_mention(closure, call, [&](const SourceFile& other, int i) {
      wrapped = wrapped || in_own_macro(other.tokens(), i);
    });
    for (int i = 0; i < tokens.size(); ++i) {
      if (tokens[i] != call || tokens[i + 1] != "(" || i < tokens.first_of_code(i)) continue;
      if (wrapped && !in_own_macro(tokens, i)) continue;
      const int close = tokens.partner(i + 1);
      int end = i + 2;
      while (end < close && tokens[end] != ",") end = std::max(end, tokens.partner(end)) + 1;
      const bool declaration = tokens[i + 2].is_name() && tokens[i + 3].is_name();
      if (end == i + 2 || declaration || tokens[i + 2] == "__VA_ARGS__") continue;
      edits.insert_after(i + 1, "kg_wave_mask(");
      edits.insert_before(end, ")");
    }
  }
}

void ignore_registration(const Tokens& tokens, Edits& edits) {
  for (int i = 0; i < tokens.size(); ++i) {
    const std::string_view name = tokens[i].text;
    const bool registers = name == "PYBIND11_MODULE" || name.starts_with("TORCH_LIBRARY") ||
                           name.starts_with("STABLE_TORCH_LIBRARY");
    const int body = registers && tokens[i].directive < 0 ? function_body(tokens, i) : -1;
    for (int t = i, last = tokens.partner(body); t <= last; ++t) {
      if (tokens[t].directive < 0) edits.erase(t, t);
    }
  }
}

std::string torch_stand_in(std::string_view header) {
  if (header.ends_with("DeviceUtils.cuh")) return "kernelgate/torch/wave_helpers.hpp";
  return header.ends_with(".cuh") ? "kernelgate/torch/kernel_helpers.hpp" : "kernelgate/torch.hpp";
}

/// The SDK needs C++20, whose <math.h> has a lerp that clashes with the one that older sources define.
bool defines_lerp(const Closure& closure) {
  bool defined = false;
  for_each_mention(closure, "lerp", [&](const SourceFile& file, int i) {
    defined = defined || (file.tokens()[i - 1] == "float" && function_body(file.tokens(), i) >= 0);
  });
  return defined;
}

void rename_lerp(const Tokens& tokens, Edits& edits) {
  for (int i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "lerp" && (tokens[i - 1] != "::" || tokens[i - 2] != "std"))
      edits.replace(i, "kg_own_lerp");
  }
}

class Translator {
 public:
  Translator(const Closure& closure, const Destination& destination, bool to_keep)
      : closure_(closure),
        to_(destination),
        to_keep_(to_keep),
        torch_(!to_keep && closure.uses_torch()),
        own_lerp_(!to_keep && defines_lerp(closure)) {
    if (!to_keep && (to_.simulated || to_.vendor == Vendor::kAmd)) find_replaced_bodies();
  }

  std::string text_of(const Member& member) {
    const SourceFile& file = *member.file;
    Edits edits(file.tokens());
    const bool foreign = to_.vendor == (member.hip ? Vendor::kNvidia : Vendor::kAmd);
    const bool port = foreign && to_.translate;
    if (port) port_names(file, edits);
    if (port && to_.vendor == Vendor::kAmd) widen_masks(closure_, file, edits);
    const bool device_code = file.mentions("__global__") || file.mentions("__device__");
    result_.ported = result_.ported || (port && member.certain && (device_code || edits.count() > 0));
    if (to_.simulated && to_.vendor == Vendor::kAmd && (closure_.is_hip() || !to_.translate))
      hide_cuda(file, edits);
    rewrite_includes(member, port, edits);
    if (to_.simulated || port) drop_register(file, port && to_.vendor == Vendor::kAmd, edits);
    if (own_lerp_) rename_lerp(file.tokens(), edits);
    if (torch_) rewrite_for_torch(file, port, edits);
    if (to_.simulated) {
      rewrite_launches(file.tokens(), edits);
      rewrite_shared_memory(file.tokens(), edits);
      carry_launch_bounds(file.tokens(), edits);
      rewrite_vector_types(file.tokens(), edits);
      if (to_.vendor == Vendor::kAmd) hide_host_twins(file.tokens(), edits);
    }
    if (!to_keep_ && (to_.simulated || (port && to_.vendor == Vendor::kAmd))) rewrite_assembly(file, edits);
    for (const int body : bodies_[&file]) remove_body(file.tokens(), body, edits);
    return edits.apply();
  }

  std::string name_of(std::size_t member) const {
    return fmt::format("{}_{}", member, plain_file_name(closure_.members()[member].file->path()));
  }

  Translation run() {
    for (std::size_t i = 0; i < closure_.members().size(); ++i) {
      const Member& member = closure_.members()[i];
      result_.files[name_of(i)] =
          fmt::format("#line 1 {}\n{}\n", c_literal(member.file->path().string()), text_of(member));
    }
    result_.entry = name_of(0);
    // Ahead of the user's files, whose macros could clash with any name in them.
    if (torch_) result_.prelude.emplace_back("kernelgate/torch.hpp");
    if (closure_.includes("kernelgate/kernel.hpp", true))
      result_.prelude.emplace_back("kernelgate/kernel.hpp");
    const bool any_hip =
        std::ranges::any_of(closure_.members(), [](const Member& m) { return m.hip && m.certain; });
    if (to_.translate && to_.vendor == Vendor::kAmd && !any_hip)
      result_.prelude.emplace_back("kernelgate/port/to_amd.hpp");
    if (to_.translate && to_.vendor == Vendor::kNvidia && any_hip)
      result_.prelude.emplace_back("kernelgate/port/to_nvidia.hpp");
    if (to_.simulated) result_.prelude.emplace_back("kernelgate/port/simulated.hpp");
    if (to_.simulated && to_.vendor == Vendor::kAmd) declare_builtins();
    return std::move(result_);
  }

 private:
  /// Like assembly, a builtin of AMD's that the simulator lacks matters only to a case that reaches it.
  void declare_builtins() {
    std::set<std::string_view> names;
    for (const Member& member : closure_.members()) {
      const Tokens& tokens = member.file->tokens();
      for (int i = 0; i < tokens.size(); ++i) {
        if (tokens[i].text.starts_with("__builtin_amdgcn_") && tokens[i + 1] == "(")
          names.insert(tokens[i].text);
      }
    }
    for (const std::string_view name : names) {
      result_.declarations += fmt::format("#ifndef {0}\nKG_UNMODELLED_BUILTIN({0})\n#endif\n", name);
    }
  }

  /// The simulator knows both vendors' names, so there only the DLPack device type has to change.
  void port_names(const SourceFile& file, Edits& edits) {
    const Tokens& tokens = file.tokens();
    const bool amd = to_.vendor == Vendor::kAmd;
    const std::string_view device = amd ? "kDLCUDA" : "kDLROCM";
    const std::string_view other_device = amd ? "kDLROCM" : "kDLCUDA";
    for (int i = 0; i < tokens.size(); ++i) {
      if (tokens[i] == device && !file.mentions(other_device)) {
        edits.replace(i, std::string(other_device));
        if (amd)
          result_.rejected.insert({fmt::format("{}:{}", file.path().string(), tokens[i].line),
                                   "on ROCm a tensor's device is kDLROCM"});
      } else if (tokens[i] == (amd ? "cuda" : "hip") && tokens[i - 2] == "thrust" && tokens[i - 1] == "::") {
        edits.replace(i, amd ? "hip" : "cuda");
      } else if (tokens[i].is_name() && !to_.simulated &&
                 (tokens[i - 1] != "namespace" || tokens[i + 1] != "=")) {
        std::string name = amd ? hip_name(tokens[i].text) : cuda_name(tokens[i].text);
        if (!name.empty()) edits.replace(i, std::move(name));
      }
    }
  }

  /// nvcc and g++ still take this keyword, and clang does not.
  void drop_register(const SourceFile& file, bool rejected, Edits& edits) {
    const Tokens& tokens = file.tokens();
    for (int i = 0; i < tokens.size() && file.mentions("register"); ++i) {
      if (tokens[i] != "register" || i < tokens.first_of_code(i)) continue;
      edits.erase(i, i);
      if (rejected)
        result_.rejected.insert(
            {fmt::format("{}:{}", file.path().string(), tokens[i].line), "clang has no `register`"});
    }
  }

  /// Without translation, the simulator must refuse CUDA's names as ROCm would.
  static void hide_cuda(const SourceFile& file, Edits& edits) {
    const Tokens& tokens = file.tokens();
    for (int i = 0; i < tokens.size(); ++i) {
      const bool runtime = tokens[i].is_name() && tokens[i].text.starts_with("cuda");
      if (runtime && !hip_name(tokens[i].text).empty()) edits.insert_after(i, "_is_not_in_ROCm");
    }
  }

  void rewrite_includes(const Member& member, bool port, Edits& edits) {
    const bool amd = to_.vendor == Vendor::kAmd;
    for (const Include& include : member.file->includes()) {
      const std::string other = amd ? hip_header(include.name) : cuda_header(include.name);
      if (const auto own = member.resolved.find(include.token); own != member.resolved.end()) {
        if (!to_keep_) edits.replace(include.token, c_literal(name_of(own->second)));
      } else if (is_torch_header(include.name) && !to_keep_ && to_.vendor != Vendor::kNone) {
        edits.replace(include.token, "<" + torch_stand_in(include.name) + ">");
      } else if (to_.simulated && amd && !to_.translate && !other.empty()) {
        edits.replace(include.token, "<not in ROCm: " + include.name + ">");
      } else if (const std::string whole = simulated_header(include.name); to_.simulated && !whole.empty()) {
        edits.replace(include.token, "<" + whole + ">");
      } else if (port && !to_.simulated && !other.empty()) {
        edits.replace(include.token, "<" + other + ">");
      }
      const bool certain = member.certain && !include.conditional && !member.resolved.contains(include.token);
      if (port && certain && other.ends_with("cuda_std.hpp")) {
        result_.rejected.insert(
            {fmt::format("{}:{}", member.file->path().string(), member.file->tokens()[include.token].line),
             "ROCm has no " + include.name});
      }
    }
  }

  void rewrite_for_torch(const SourceFile& file, bool port, Edits& edits) const {
    const Tokens& tokens = file.tokens();
    const std::string_view native = to_.vendor == Vendor::kAmd ? "hipGetLastError" : "cudaGetLastError";
    for (int i = 0; i < tokens.size(); ++i) {
      const bool either = tokens[i] == "cudaGetLastError" || tokens[i] == "hipGetLastError";
      if (port ? either : tokens[i] == native) edits.replace(i, "kg_take_last_error");
      // As PyTorch's own translator has it.
      if (port && to_.vendor == Vendor::kAmd && tokens[i] == "CUDA_VERSION")
        edits.replace(i, "TORCH_HIP_VERSION");
    }
    ignore_registration(tokens, edits);
  }

  void rewrite_assembly(const SourceFile& file, Edits& edits) const {
    using enum Assembly::Kind;
    for (const Assembly& assembly : find_assembly(file.tokens())) {
      if (assembly.kind == kHost || (!to_.simulated && assembly.kind != kPtx)) continue;
      const std::string what =
          (assembly.kind == kAmd ? "inline AMD assembly: " : "inline PTX: ") + assembly.instruction;
      for (int i = assembly.first; i <= assembly.last; ++i) {
        if (file.tokens()[i].directive == file.tokens()[assembly.first].directive) edits.erase(i, i);
      }
      edits.replace(assembly.first, assembly.kind == kEmpty ? "static_cast<void>(0)"
                                    : to_.simulated ? "::kg::sim::unsupported(" + c_literal(what) + ")"
                                                    : "kg_inline_ptx()");
    }
  }

  /// For each KG_REPLACE(name): the definitions that hold assembly, or all of them if none does.
  void find_replaced_bodies() {
    for_each_mention(closure_, "KG_REPLACE", [&](const SourceFile& binding, int at) {
      const Token& name = binding.tokens()[at + 2];
      if (binding.tokens()[at + 1] != "(" || !name.is_name()) return;
      std::vector<std::pair<const SourceFile*, int>> all, with_assembly;
      for_each_mention(closure_, name.text, [&](const SourceFile& file, int i) {
        const int body = &file != &binding ? function_body(file.tokens(), i) : -1;
        if (body < 0) return;
        all.emplace_back(&file, body);
        const auto inside = [&](const Assembly& a) {
          return a.first > body && a.last < file.tokens().partner(body);
        };
        if (std::ranges::any_of(find_assembly(file.tokens()), inside))
          with_assembly.emplace_back(&file, body);
      });
      if (all.empty()) {
        throw bad_input("{}:{}: no file that this one includes defines a function '{}' to replace",
                        binding.path().string(), name.line, name.text);
      }
      for (const auto& [file, body] : with_assembly.empty() ? all : with_assembly)
        bodies_[file].push_back(body);
      result_.replaced.emplace(name.text);
    });
  }

  /// What is left declares the function, and the binding defines it.
  static void remove_body(const Tokens& tokens, int body, Edits& edits) {
    for (int i = body, last = tokens.partner(body); i <= last; ++i) {
      if (tokens[i].directive == tokens[body].directive) edits.erase(i, i);
    }
    edits.replace(body, ";");
  }

  const Closure& closure_;
  Destination to_;
  bool to_keep_;
  bool torch_;
  bool own_lerp_;
  std::map<const SourceFile*, std::vector<int>> bodies_;
  Translation result_;
};

}  // namespace

Translation translate(const Closure& closure, const Destination& destination) {
  return Translator(closure, destination, false).run();
}

std::map<fs::path, std::string> port_to_hip(const Closure& closure) {
  Translator translator(closure, {Vendor::kAmd}, true);
  std::map<fs::path, std::string> files;
  for (const Member& member : closure.members()) files[member.file->path()] = translator.text_of(member);
  return files;
}

bool uses_lane_masks(const Closure& closure) {
  return std::ranges::any_of(kMaskedCalls, [&](std::string_view call) { return closure.mentions(call); });
}

std::string plain_file_name(const fs::path& path) {
  std::string name = path.filename().string();
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  if (name.starts_with('-')) name.front() = '_';
  return name;
}

}  // namespace kg::build
