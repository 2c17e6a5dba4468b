#include "library/source_index.hpp"

#include <gtest/gtest.h>

#include "library/porting.hpp"

namespace kg::library {
namespace {

using Files = std::map<std::string, std::string>;

const Files kLibrary = {{"common.cuh", R"(
#define TWICE(x) (2 * (x))
constexpr int kThreads = 128;
__device__ float shared_helper(float x) { return x; }
__device__ float only_for_b(float x) { return x + 1; }
template <class T> struct Traits { static constexpr int kWidth = 1; };
template <> struct Traits<float> { static constexpr int kWidth = 4; };
)"},
                        {"a.cu", R"(#include "common.cuh"
__global__ void a(float* x) { x[Traits<float>::kWidth] = shared_helper(TWICE(*x)); }
void launch_a(float* x) { a<<<1, kThreads>>>(x); }
)"},
                        {"b.cu", R"(#include "common.cuh"
__global__ void b(float* x) { *x = only_for_b(shared_helper(*x)); }
static void bind_b(const kg::Call& call) { b<<<1, 32>>>(nullptr); }
KG_KERNEL("op", "b", bind_b);
)"},
                        {"bind.cpp", R"(void launch_a(float* x);
static void bind_a(const kg::Call& call) { launch_a(nullptr); }
KG_KERNEL("op", "a", bind_a).contiguous();
)"}};

class IndexedFiles {
 public:
  explicit IndexedFiles(const Files& files) {
    std::vector<fs::path> paths;
    std::vector<SourceUnit> units;
    for (const auto& [name, text] : files) {
      write_file(paths.emplace_back(fs::canonical(scratch_.path()) / name), text);
      if (name.ends_with(".cu") || name.ends_with(".cpp")) units.push_back({paths.back()});
    }
    index_ = std::make_unique<SourceIndex>(paths, units);
  }

  const SourceIndex& operator*() const { return *index_; }
  const SourceIndex* operator->() const { return index_.get(); }

 private:
  ScratchFolder scratch_;
  std::unique_ptr<SourceIndex> index_;
};

/// The variants of the bindings whose digests an edit changes.
std::string affected(const std::string& file, const std::string& old_text, const std::string& new_text) {
  Files edited = kLibrary;
  edited[file].replace(edited[file].find(old_text), old_text.size(), new_text);
  const IndexedFiles before(kLibrary);
  const IndexedFiles after(edited);
  std::string variants;
  for (const std::string& name : before->bindings()) {
    if (before->digest_of_binding(name) != after->digest_of_binding(name)) variants += name.back();
  }
  return variants;
}

TEST(SourceIndex, CommentsAndLayoutChangeNothing) {
  EXPECT_EQ(affected("common.cuh", "constexpr int", "// A comment.\n\nconstexpr   int"), "");
}

TEST(SourceIndex, AChangeReachesTheBindingsThatUseIt) {
  EXPECT_EQ(affected("common.cuh", "x + 1", "x + 2"), "b");
  EXPECT_EQ(affected("common.cuh", "return x;", "return -x;"), "ab");
  EXPECT_EQ(affected("common.cuh", "2 * (x)", "3 * (x)"), "a");
  EXPECT_EQ(affected("common.cuh", "128", "256"), "a");
  EXPECT_EQ(affected("a.cu", "<<<1,", "<<<2,"), "a");
  EXPECT_EQ(affected("bind.cpp", ".contiguous()", ""), "a");
}

TEST(SourceIndex, WhatNoNameLeadsToStillCounts) {
  const std::string start = "constexpr int kThreads";
  EXPECT_NE(affected("common.cuh", "kWidth = 4", "kWidth = 8").find('a'), std::string::npos);
  EXPECT_EQ(affected("common.cuh", start, "__device__ float only_for_b(int);\n" + start), "b");
  EXPECT_EQ(affected("common.cuh", start, "#define float double\n" + start), "ab");
  EXPECT_EQ(affected("common.cuh", start, "#pragma pack(1)\n" + start), "ab");
  EXPECT_EQ(affected("b.cu", "static void", "const bool started = change_settings();\nstatic void"), "ab");
  EXPECT_EQ(affected("b.cu", "static void", "Vec operator+(Vec, Vec) { return {}; }\nstatic void"), "ab");
}

TEST(SourceIndex, ATritonFunctionIsAKernelUnlessOnlyKernelsCallIt) {
  const IndexedFiles index(Files{{"k.py", R"(import triton

@triton.jit
def helper(x):
    return x

@triton.autotune(configs=[], key=[
    "n"])
@triton.jit(debug=False)
def fill(x):
    """def not_a_function(): @triton.jit"""
    helper(x)
)"}});
  ASSERT_EQ(index->kernels().size(), 1U);
  EXPECT_EQ(index->kernels()[0].name, "fill");
  EXPECT_EQ(index->kernels()[0].line, 10);
  EXPECT_EQ(index->reach_of(index->kernels()[0]).size(), 2U);
}

TEST(Porting, TheCounterpartIsThatOfTheInstructionThatMatters) {
  const IndexedFiles index(Files{{"k.cu", R"(__global__ void k(int* x) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0;"
               "@p cp.async.cg.shared.global [%1], [%2], 16; }" :: "r"(1), "r"(2), "l"(x));
#ifndef USE_ROCM
  asm volatile("exit;");
#endif
}
)"}});
  const std::vector<LineRemark> lines = code_only_for_nvidia(*index, index->reach_of(index->kernels()[0]));
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_EQ(lines[0].line, 2);
  EXPECT_NE(amd_counterpart(*index, lines[0]).find("global_load_lds"), std::string::npos);
}

TEST(Porting, GroupsOf32ThreadsAreAnAssumptionOnlyBesideAWavesOperation) {
  const IndexedFiles index(
      Files{{"k.cu", R"(__global__ void tiles(int* x) { x[threadIdx.x % 32] = threadIdx.x / 32; }
__global__ void waves(int* x) {
  const int warp = threadIdx.x >> 5;
  x[warp] = __shfl_xor_sync(0xffffffff, *x, 1);
}
)"}});
  EXPECT_TRUE(lines_for_32_lanes(*index, index->reach_of(index->kernels()[0])).empty());
  EXPECT_EQ(lines_for_32_lanes(*index, index->reach_of(index->kernels()[1])).size(), 2U);
}

}  // namespace
}  // namespace kg::library
