#include "config/config.hpp"

#include <gtest/gtest.h>

#include "config/shapes.hpp"
#include "results/catalog.hpp"
#include "support/error.hpp"

namespace kg::config {
namespace {

const std::vector<ShapeKey> kNormKeys = {{"dtype", ShapeKey::Kind::kOther, {"f32", "f16", "bf16"}},
                                         {"rows", ShapeKey::Kind::kSize},
                                         {"cols", ShapeKey::Kind::kSize},
                                         {"bias", ShapeKey::Kind::kOther, {"0", "1"}}};

class ConfigTest : public testing::Test {
 protected:
  fs::path file(const std::string& name, const std::string& bytes) const {
    write_file(scratch_.path() / name, bytes);
    return scratch_.path() / name;
  }
  Config parse(const std::string& bytes) const { return load(file("kernelgate.toml", bytes)); }

  std::vector<std::string> shapes(const std::string& bytes) const {
    std::vector<std::string> texts;
    for (const ShapeRow& shape : read_shapes(file("shapes.csv", bytes), "norm", kNormKeys)) {
      texts.push_back(shape.text);
    }
    return texts;
  }

  template <class Body>
  static void expect_refusal(Body body, const std::string& part) {
    try {
      body();
      ADD_FAILURE() << "accepted; wanted: " << part;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Exit::kBadInput);
      EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
    }
  }

  ScratchFolder scratch_;
};

TEST_F(ConfigTest, ReadsEveryKeyOfTheFirstFormat) {
  const fs::path folder = fs::path(KERNELGATE_SOURCE_DIR) / "tests/fixtures/config";
  const Config config = load_for("", folder);
  EXPECT_EQ(config.common, (Compilation{{folder / "binding.cu", folder / "csrc/*.cu"},
                                        {folder / "include"},
                                        {"BLOCK=256"},
                                        {"-O2"},
                                        {"gfx1100"}}));
  const std::map<Backend, Compilation> per_backend = {
      {Backend::kCuda,
       {{folder / "nvidia/extra.cu"},
        {folder / "nvidia"},
        {"USE_CUDA"},
        {"--use_fast_math"},
        {"sm_80", "sm_90"}}},
      {Backend::kHip,
       {{folder / "rocm/extra.hip"}, {folder / "rocm"}, {"USE_ROCM"}, {"-ffast-math"}, {"gfx942"}}},
      {Backend::kSim, {{folder / "portable.cu"}, {folder / "stubs"}, {"SIMULATED"}, {"-O1"}}},
      {Backend::kCpu, {{folder / "host.cpp"}, {folder / "host"}, {"ON_HOST"}, {"-lm"}}}};
  EXPECT_EQ(config.per_backend, per_backend);
  EXPECT_EQ(config.backends, (std::vector{Backend::kSim, Backend::kHip}));
  EXPECT_FALSE(config.translate);
  EXPECT_EQ(config.tvm_functions.at(0).op, "index");
  EXPECT_EQ(config.tvm_functions.at(0).settled, std::vector<std::string>{"table"});
  EXPECT_TRUE(config.shapes.at(0).replace);
  EXPECT_EQ(config.gate.floor_pct, 2.0);
  EXPECT_EQ(config.gate.floors.at(0).match, "gemm/*");
  EXPECT_EQ(config.gate.accepted, folder / "accepted.csv");
  EXPECT_EQ(config.gate.max_age_days, 3);
  ASSERT_EQ(config.known_failures.size(), 2U);
  results::Series series{
      .backend = "sim", .arch = "wave64", .op = "rope", .variant = "mine", .case_name = "dtype=bf16 d=64"};
  EXPECT_TRUE(config.known_failures[0].matches(series));
  series.arch = "wave32";
  EXPECT_FALSE(config.known_failures[0].matches(series));
  EXPECT_EQ(config.known_failures[1].where, (folder / "known.toml:1").string());
  EXPECT_EQ(config.known_failures[0].level, Level::kQuick);
  EXPECT_EQ(config.known_failures[1].level, Level::kFull);
}

TEST_F(ConfigTest, ReadsTheFilesThatTheFirstFormatNames) {
  const fs::path folder = fs::path(KERNELGATE_SOURCE_DIR) / "tests/fixtures/config";
  std::vector<std::string> ops;
  for (const KnownFailure& known : load(folder / "lists.toml").known_failures) ops.push_back(known.op);
  EXPECT_EQ(ops, (std::vector<std::string>{"softmax", "scan"}));

  const ShapesFile named = load_for("", folder).shapes.at(0);
  std::vector<std::string> texts;
  for (const ShapeRow& shape : read_shapes(named.file, named.op, kNormKeys)) {
    texts.push_back(shape.text);
  }
  EXPECT_EQ(texts,
            (std::vector<std::string>{"dtype=bf16 rows=4096 cols=4096", "dtype=bf16 rows=4096 cols=5120",
                                      "rows=1 cols=8192", "dtype=f16 rows=7 cols=769"}));
}

TEST_F(ConfigTest, ReadsTheWaiversAndExemptionsOfTests) {
  const Config config = load(fs::path(KERNELGATE_SOURCE_DIR) / "tests/fixtures/config/waivers.toml");
  EXPECT_EQ(config.waivers.at(0).text(), "race in rope_* (both waves store the same angle)");
  EXPECT_TRUE(config.exemptions.at(0).matches({.backend = "emu",
                                               .arch = "emu-sm_90",
                                               .op = "(test)",
                                               .case_name = "tests/test_graphs.py::test_a[1]"}));
}

TEST_F(ConfigTest, RefusalsNameTheLineAndTheCause) {
  for (const auto& [text, part] : std::vector<std::pair<std::string, std::string>>{
           {"\nsorces = []", ":2: unknown key 'sorces'; did you mean 'sources'?"},
           {"a_new_key = 1\nformat = 2", ":2: format is 2, and this kernelgate reads 1"},
           {"[hip]\narch = []", "unknown key 'arch' in [hip]; did you mean 'archs'?"},
           {"[[known_failure]]\nop = 'a'", ":1: known_failure.reason is required"},
           {"[[waive]]\nkind = 'race'\nkernel = 'a'", ":1: waive.reason is required"},
           {"[[waive]]\nkind = 'hang'\nkernel = 'a'\nreason = 'b'", "must be one of race, uninitialised"},
           {"backends = ['rocm']", "not cuda, hip, sim, emu or cpu"},
           {"[emu]\nflags = ['-O1']", "compiled under [cuda] and [hip]"},
           {"translate = 'no'", "must be true or false"},
           {"sources = [1]", "must be a list of texts"},
           {"[gate]\nfloor_pct = nan", ":2: gate.floor_pct must be a number"},
           {"sources = [", "kernelgate.toml:1:"},
           {"known_failures = 'absent.toml'", "absent.toml"}}) {
    const std::string& bytes = text;
    expect_refusal([&] { parse(bytes); }, part);
  }
}

TEST_F(ConfigTest, TakesFilesAsEditorsSaveThem) {
  const std::string text = "defines = ['A']\r\n[gate]\r\nfloor_pct = 2\r\n";
  std::string wide = "\xFF\xFE";
  for (const char letter : text) wide += {letter, '\0'};
  for (const std::string& bytes : {text, "\xEF\xBB\xBF" + text, wide}) {
    const Config config = parse(bytes);
    EXPECT_EQ(config.common.defines, std::vector<std::string>{"A"});
    EXPECT_EQ(config.gate.floor_pct, 2.0);
  }
}

TEST_F(ConfigTest, ShapesComeInTheSuitesOrderHoweverTheyWereSaved) {
  const std::vector<std::string> wanted = {"dtype=bf16 rows=4096 cols=5120", "rows=1 cols=8"};
  EXPECT_EQ(shapes("dtype,rows,cols\nbf16,4096,5120\n,1,8\nTotal,4097,5128\n"), wanted);
  EXPECT_EQ(
      shapes(
          "Our shapes\r\n\r\nCols;Model;Rows;DType\r\n5120;big;4 096;torch.bfloat16\r\n8;;1;\r\n8;;1;\r\n"),
      wanted);
  EXPECT_EQ(shapes("op,case\nnorm,dtype=bf16 rows=4096 cols=5120\nrope,d=2\nnorm,rows=1 cols=8\n"), wanted);
}

TEST_F(ConfigTest, ShapesThatCannotBeMeantAreRefused) {
  expect_refusal([&] { shapes("rows,colls\n1,2\n"); }, "did you mean 'cols'?");
  expect_refusal([&] { shapes("rows,cols\n1,2\n1.5,2\n"); }, "line 3, column rows");
  expect_refusal([&] { shapes("rows,cols\n"); }, "holds no shape");
}

TEST_F(ConfigTest, AValueUnderAnUnknownHeadingIsNotReplacedByADefault) {
  for (const std::string size : {"77", "77.0", "\"4,096\"", "4k", "3x77", "\"[3, 77]\""})
    expect_refusal([&] { shapes("rows,hidden_size\n3," + size + "\n"); }, "line 2: there is no column cols");
  expect_refusal([&] { shapes("rows,N\n3,77\n"); }, "'77' is in the unknown column 'N'");
  expect_refusal([&] { shapes("rows,\n3,77\n"); }, "'77' is in a column with no heading");
  expect_refusal([&] { shapes("case,hidden\nrows=3,77\n"); }, "there is no column cols");
  expect_refusal([&] { shapes("rows,cols\n1,2\nrows,hidden\n3,77\n"); }, "line 4: there is no column cols");
  expect_refusal([&] { shapes("precision,rows,cols\ntorch.float16,3,7\n"); }, "there is no column dtype");
  expect_refusal([&] { shapes("rows,cols,has_bias\n3,7,true\n"); }, "there is no column bias");
}

TEST_F(ConfigTest, ColumnsThatNoKeyCouldNeedAreIgnored) {
  using Texts = std::vector<std::string>;
  EXPECT_EQ(shapes("layer,rows,cols,calls\n1,3,7,900\n"), Texts{"rows=3 cols=7"});
  EXPECT_EQ(shapes("model,rows,time_ms\nllama-7b,3,0.25\n"), Texts{"rows=3"});
  EXPECT_EQ(shapes("rows,cols,calls\n3,,900\n"), Texts{"rows=3"});
  EXPECT_EQ(shapes("case,calls\nrows=3 cols=7,900\n"), Texts{"rows=3 cols=7"});
  EXPECT_EQ(shapes("op,rows,k\nNorm,3,\ngemm,4,64\n"), Texts{"rows=3"});
}

}  // namespace
}  // namespace kg::config
