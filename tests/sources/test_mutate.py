"""`kernelgate mutate`."""

import json

import pytest

KERNEL = """#include <kernelgate/gpu.hpp>
#include <kernelgate/kernel.hpp>

__global__ void double_all(const float* x, float* y, long n) {
  for (long i = threadIdx.x; i < n; i += blockDim.x) {
    y[i] = x[i] + x[i];
  }
  __syncthreads();
  if (n < -n) {
    y[n] = x[n] * x[n];
  }
}

void launch(const kg::Call& call) {
  const kg::Tensor x = call.tensor("x");
  const auto threads = static_cast<int>(call.device().wave_size);
  kg::gpu::launch(double_all, {true, threads}, call.stream(), x.data<float>(), call.tensor("y").data<float>(),
                  x.count());
}
KG_KERNEL("double", "mine", launch);
"""
SUITE = """#include <kernelgate/suite.hpp>
static void describe(const kg::Case& c, kg::Problem& p) {
  p.input("x", kg::f32, {c.size("n")});
  p.output("y", kg::f32, {c.size("n")});
  p.reference(1, [](kg::Check& io, std::int64_t) {
    kg::Reals y = io.read(io.all("x"));
    for (kg::Real& one : y) one = one * 2;
    io.expect(io.all("y"), y);
  });
}
KG_SUITE("double", "y = 2 x", describe).width("n");
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "double"
    folder.mkdir()
    (folder / "kernel.cu").write_text(KERNEL)
    (folder / "suite.cpp").write_text(SUITE)
    return folder


def test_each_mutant_is_caught_or_listed_and_the_source_stays(kernelgate, project, tmp_path):
    result = kernelgate(
        "mutate", project, "--device=wave32", "--plugin=sim", "--fail-under=90", "--json", code=1
    )
    fates = {(one["line"], one["before"]): (one["fate"], one["check"]) for one in result.json["mutants"]}
    assert fates == {
        (5, "threadIdx"): ("caught", "unwritten"),
        (5, "<"): ("caught", "bounds"),
        (5, "+="): ("caught", "bounds"),
        (5, "blockDim"): ("same_results", ""),
        (6, "+"): ("caught", "bound"),
        (8, "__syncthreads()"): ("same_results", ""),
        (9, "<"): ("caught", "bounds"),
        (10, "*"): ("never_ran", ""),
    }
    assert "double/kernel.cu:10:17: `*` -> `+`" in result.stderr
    assert (project / "kernel.cu").read_text() == KERNEL
    (written,) = (tmp_path / "results").iterdir()
    assert json.loads(written.read_text()) == result.json


def test_kernels_that_fail_are_not_measured(kernelgate, project):
    (project / "kernel.cu").write_text(KERNEL.replace("x[i] + x[i]", "x[i] - x[i]"))
    assert "do not pass as they are: double/" in kernelgate("mutate", project, code=1).stderr


def test_it_needs_sources_and_a_file_that_matches(kernelgate, project):
    assert "name the sources" in kernelgate("mutate", code=2).stderr
    assert "no code that could be changed" in kernelgate("mutate", project, "--file=other.cu", code=3).stderr
