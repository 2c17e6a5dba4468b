#include "library/porting.hpp"

#include <algorithm>
#include <cctype>

#include "library/project_files.hpp"
#include "support/python.hpp"
#include "support/text.hpp"
#include "translate/gpu_syntax.hpp"

namespace kg::library {
namespace {

using translate::Assembly;

/// A part of NVIDIA's name, and AMD's way. The first that matches holds.
constexpr std::pair<std::string_view, std::string_view> kCounterparts[] = {
    {"mask must be", "a mask of 64 bits, such as ~0ULL"},
    {"ldmatrix", "plain loads from LDS in the matrix core's layout; gfx950 also has ds_read_b64_tr_b16"},
    {"mma", "__builtin_amdgcn_mfma_* on CDNA and __builtin_amdgcn_wmma_* on RDNA, or rocWMMA for both"},
    {"cp.async", "a load and a store to LDS; from gfx942 on, __builtin_amdgcn_global_load_lds"},
    {"pipeline", "a load and a store to LDS; from gfx942 on, __builtin_amdgcn_global_load_lds"},
    {"cvta", "the pointer itself, cast to address_space(3)"},
    {"lop3", "the same expression of &, | and ^, which the compiler fuses"},
    {"prmt", "__byte_perm"},
    {"shf.", "__funnelshift_l and __funnelshift_r"},
    {"bfe", "__builtin_amdgcn_ubfe"},
    {"dp4a", "__builtin_amdgcn_sdot4 on CDNA, and __builtin_amdgcn_sudot4 on RDNA"},
    {"tanh", "tanhf"},
    {"ex2", "__builtin_amdgcn_exp2f"},
    {"rcp.", "__builtin_amdgcn_rcpf"},
    {"f16x2", "__hadd2, __hsub2, __hmul2 and __hfma2"},
    {"cvt.", "a cast, or an intrinsic such as __float2half_rn"},
    {"laneid", "__lane_id()"},
    {"globaltimer", "wall_clock64()"},
    {"nanosleep", "__builtin_amdgcn_s_sleep"},
    {".acquire", "__hip_atomic_load with __ATOMIC_ACQUIRE"},
    {".release", "__hip_atomic_store with __ATOMIC_RELEASE"},
    {"red.", "__hip_atomic_fetch_add and its kin"},
    {"cuda/atomic", "__hip_atomic_load and its kin, or libhipcxx"},
    {"fence.", "__threadfence, or __builtin_amdgcn_fence"},
    {"bar.", "__syncthreads, since there are no named barriers"},
    {"mov.b", "shifts, or a copy of the bits"},
    {"ld.global", "a plain load, or __builtin_nontemporal_load"},
    {"st.global", "a plain store, or __builtin_nontemporal_store"},
    {"__ldc", "a plain load, or __builtin_nontemporal_load"},
    {"__stc", "a plain store, or __builtin_nontemporal_store"},
    {"__grid_constant__", "nothing: leave it out"},
    {"nv_bfloat16", "__hip_bfloat16 and __hip_bfloat162, of hip/hip_bf16.h"},
    {"nv_fp8", "the types of hip/hip_fp8.h"},
    {"cub::", "hipCUB"},
    {"curand", "hipRAND"},
    {"cublas", "hipBLAS"},
    {"cutlass", "Composable Kernel"},
    {"nccl", "RCCL"},
    {"extra.cuda", "triton.language.extra.libdevice"},
};

std::vector<std::string> lines_of(const SourceIndex& index, const fs::path& file) {
  return split(index.file(file).tokens().text(), '\n');
}

LineRemark remark_on(const translate::SourceFile& file, const Assembly& statement) {
  return {file.path(), file.tokens()[statement.first].line,
          "inline PTX" + (statement.instruction.empty() ? "" : " `" + statement.instruction + "`")};
}

std::set<fs::path> files_in(const Reach& reach) {
  std::set<fs::path> files;
  for (const Declaration* declared : reach) files.insert(declared->file);
  return files;
}

/// Calls `visit(file, statement)` for each statement of inline PTX.
template <class Visit>
void for_each_ptx(const SourceIndex& index, const Reach& reach, Visit visit) {
  for (const fs::path& path : files_in(reach)) {
    const translate::SourceFile& file = index.file(path);
    if (is_python_file(path) || (!file.mentions("asm") && !file.mentions("__asm__"))) continue;
    for (const Assembly& statement : translate::find_assembly(file.tokens())) {
      if (statement.kind == Assembly::Kind::kPtx &&
          holds_line(reach, path, file.tokens()[statement.first].line))
        visit(file, statement);
    }
  }
}

void add_triton_only_for_nvidia(const SourceIndex& index, const Declaration& function,
                                std::vector<LineRemark>& found) {
  const std::vector<std::string> lines = lines_of(index, function.file);
  // With a constexpr parameter, the launcher may choose another branch.
  bool has_branched = false;
  for (int line = function.first_line; line <= function.last_line && !has_branched; ++line) {
    const std::string_view text = trim(lines.at(line - 1));
    has_branched = text.starts_with("if ");
    for (const char* name : {"inline_asm_elementwise", "extra.cuda"}) {
      if (!text.starts_with('#') && text.find(name) != text.npos)
        found.push_back({function.file, line, std::string("it uses ") + name + ", with no branch for AMD"});
    }
  }
}

bool is_named_for_a_wave(std::string_view name) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(std::array{"warp", "lane", "threadidx", "tid"},
                             [&](const char* part) { return lower.find(part) != lower.npos; });
}

/// Why the token at `i` takes a wave for 32 lanes, or nothing.
const char* assumption_at(const translate::Tokens& tokens, int i) {
  const std::string text = lower_case(tokens[i].text);
  const auto line_has = [&](const auto& test) {
    int first = i;
    while (tokens[first - 1].line == tokens[i].line) --first;
    for (; tokens[first].line == tokens[i].line; ++first) {
      if (tokens[first].is_name() && test(tokens[first].text)) return true;
    }
    return false;
  };
  const auto is_collective = [](std::string_view name) {
    return name.starts_with("__shfl") || name.ends_with("_sync") || name == "__syncwarp";
  };
  if ((text == "0xffffffff" || text == "0xffffffffu") && line_has(is_collective))
    return "its mask has 32 lanes";
  if (text.starts_with("__ballot") && line_has([](std::string_view name) {
        return name == "uint32_t" || name == "int" || name == "unsigned" || name == "__popc";
      }) &&
      !line_has([](std::string_view name) { return name == "long"; }))
    return "it keeps 32 lanes of a ballot";
  const std::string before = lower_case(tokens[i - (tokens[i - 1] == "=" ? 2 : 1)].text);
  if (text == "32" && before.find("warp") != before.npos && before.find("size") != before.npos)
    return "it sets the size of a wave to 32";
  const bool divides = (text == "32" && (tokens[i - 1] == "%" || tokens[i - 1] == "/")) ||
                       ((text == "31" || text == "0x1f") && tokens[i - 1] == "&") ||
                       (text == "5" && tokens[i - 1] == ">" && tokens[i - 2] == ">");
  if (divides && line_has(is_named_for_a_wave)) return "it divides threads into waves of 32";
  if (text == "16" && tokens[i - 1] == "=" && tokens[i + 1] == ";" &&
      line_has([](std::string_view name) { return name == "for"; })) {
    constexpr int kTokensToBody = 32;
    for (int next = i; next < i + kTokensToBody; ++next) {
      if (tokens[next].text.starts_with("__shfl")) return "its loop of shuffles spans 32 lanes";
    }
  }
  return nullptr;
}

}  // namespace

LineRemark remark_at(std::string_view place, std::string what) {
  const std::size_t colon = place.rfind(':');
  const auto line = colon == place.npos ? std::nullopt : parse_integer(place.substr(colon + 1));
  if (!line) return {.what = std::move(what)};
  return {fs::path(place.substr(0, colon)).lexically_normal(), static_cast<int>(*line), std::move(what)};
}

std::vector<LineRemark> code_only_for_nvidia(const SourceIndex& index, const Reach& reach) {
  std::vector<LineRemark> found;
  for_each_ptx(index, reach, [&](const translate::SourceFile& file, const Assembly& statement) {
    if (!file.is_conditional(statement.first)) found.push_back(remark_on(file, statement));
  });
  for (const Declaration* declared : reach) {
    if (is_python_file(declared->file) && declared->mentions.contains("jit"))
      add_triton_only_for_nvidia(index, *declared, found);
  }
  return found;
}

LineRemark as_blocker(const SourceIndex& index, LineRemark error) {
  if (std::error_code ignored; !is_cpp_file(error.file) || !fs::is_regular_file(error.file, ignored))
    return error;
  const translate::SourceFile& file = index.file(error.file);
  for (const Assembly& statement : translate::find_assembly(file.tokens())) {
    if (statement.kind == Assembly::Kind::kPtx && error.line >= file.tokens()[statement.first].line &&
        error.line <= file.tokens()[statement.last].line)
      return remark_on(file, statement);
  }
  return error;
}

std::string amd_counterpart(const SourceIndex& index, const LineRemark& blocker) {
  std::vector<std::string> texts = {blocker.what};
  if (blocker.what.starts_with("inline PTX")) {
    // The first instruction may only set a predicate for the one that matters.
    const translate::Tokens& tokens = index.file(blocker.file).tokens();
    for (const Assembly& statement : translate::find_assembly(tokens)) {
      if (tokens[statement.first].line == blocker.line)
        texts.push_back(tokens.spelling(statement.first, statement.last));
    }
  }
  for (const auto& [part, counterpart] : kCounterparts) {
    // So that "comma" is not taken for "mma".
    const auto has_it = [&](const std::string& text) {
      const std::size_t at = text.find(part);
      return at != text.npos &&
             (at == 0 || part[0] == '.' || std::isalpha(static_cast<unsigned char>(text[at - 1])) == 0 ||
              text[at - 1] == 'w' || text[at - 1] == 'g');
    };
    if (std::ranges::any_of(texts, has_it)) return std::string(counterpart);
  }
  return "";
}

std::vector<LineRemark> lines_for_32_lanes(const SourceIndex& index, const Reach& reach) {
  // Threads may be grouped by any number, so long as nothing takes such a group for a wave.
  const auto uses_waves = [](const Declaration* declared) {
    return std::ranges::any_of(declared->mentions, [](const std::string& name) {
      return name.starts_with("__shfl") || name.starts_with("__ballot") ||
             (name.starts_with("__") && name.ends_with("_sync")) || name == "warpSize";
    });
  };
  std::vector<LineRemark> found;
  for (const fs::path& path :
       std::ranges::any_of(reach, uses_waves) ? files_in(reach) : std::set<fs::path>()) {
    const translate::SourceFile& file = index.file(path);
    const bool has_amd_branch = file.mentions_prefix("__HIP") || file.mentions("USE_ROCM");
    for (int i = 0; i < file.tokens().size(); ++i) {
      const translate::Token& token = file.tokens()[i];
      const bool may_matter =
          token.kind == translate::Token::Kind::kNumber || token.text.starts_with("__ballot");
      if (!may_matter || (has_amd_branch && file.is_conditional(i)) ||
          (!found.empty() && found.back().line == token.line && found.back().file == path))
        continue;
      if (const char* why = assumption_at(file.tokens(), i);
          why != nullptr && holds_line(reach, path, token.line))
        found.push_back({path, token.line, why});
    }
  }
  return found;
}

bool uses_tensor_cores(const SourceIndex& index, const Reach& reach) {
  bool found = std::ranges::any_of(
      reach, [](const Declaration* declared) { return declared->mentions.contains("mma_sync"); });
  for_each_ptx(index, reach, [&](const translate::SourceFile&, const Assembly& statement) {
    found = found || statement.instruction.find("mma") != std::string::npos;
  });
  return found;
}

}  // namespace kg::library
