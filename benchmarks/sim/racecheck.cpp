// Prints the simulator's verdict on each racing and each tricky test kernel beside that of
// compute-sanitizer's racecheck. Needs an NVIDIA GPU. With a kernel's name, runs it on the GPU.
#include <cstdio>
#include <filesystem>

#include "rig.hpp"

namespace {

std::string racecheck(const std::string& kernel) {
  setenv("RACECHECK_PROGRAM", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
  setenv("RACECHECK_KERNEL", kernel.c_str(), 1);
  // NOLINTNEXTLINE(bugprone-command-processor): a fixed command, whose words are in the environment
  FILE* pipe = popen(
      R"(timeout 20 compute-sanitizer --tool racecheck "$RACECHECK_PROGRAM" "$RACECHECK_KERNEL" 2>&1)", "r");
  std::string summary = "did not run";
  for (char line[1024]; pipe != nullptr && std::fgets(line, sizeof line, pipe) != nullptr;) {
    const char* counts = std::strstr(line, "RACECHECK SUMMARY") != nullptr ? std::strchr(line, '(') : nullptr;
    if (counts != nullptr) summary.assign(counts + 1, std::strcspn(counts + 1, ")"));
  }
  return pipe != nullptr && pclose(pipe) == 0 ? summary : summary + "; the run failed";
}

}  // namespace

int main(int count, char** words) try {
  using kg::test::Rig;
  Rig gpu("cudakernels", 0, "gpuprobes");
  if (count == 2) return gpu.run({words[1]}).error.empty() ? 0 : 1;

  Rig simulator("simkernels", 0, "simprobes");
  std::printf("| Kernel | Simulator, wave32 | racecheck, %s |\n|---|---|---|\n", gpu.device().name);
  for (const std::string& kernel : gpu.kernels()) {
    if (kernel == "intrinsics" || kernel == "late_race" || kernel == "large_copy") continue;
    const auto findings = simulator.run({kernel}).findings;
    std::printf("| %s | %s | %s |\n", kernel.c_str(), findings.empty() ? "clean" : findings[0].title,
                racecheck(kernel).c_str());
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
