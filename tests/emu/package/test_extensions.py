"""`pytest --kernelgate` on extensions, which are compiled against PyTorch's real headers."""

import os
import subprocess
import sys

import pytest
from kernelgate.building import Step, make
from kernelgate.extensions.extension import Extension

from .conftest import PROJECTS

LOAD_INLINE = """
import torch
from torch.utils.cpp_extension import load_inline

load_inline("inline", [], no_implicit_headers=True, is_python_module=False, cuda_sources='''
#include <ATen/core/Tensor.h>
#include <cuda_runtime.h>
#include <torch/library.h>
__global__ void fill(float* x) { x[threadIdx.x] = threadIdx.x; }
TORCH_LIBRARY(own, library) {
  library.def("fill", [](at::Tensor x) { fill<<<1, 3>>>(x.data_ptr<float>()); });
}
''')
x = torch.empty(3, device="cuda")
torch.ops.own.fill(x)
print(x.tolist())
"""

SEARCH_FOR_THE_FILE = """
import importlib.machinery
import torch

spec = importlib.machinery.PathFinder.find_spec("rows_cuda", ["."])
for path in (spec.origin, "/installed/rows_cuda.abi3.so", torch.__path__[0] + "/rows_cuda.so"):
    try:
        torch.ops.load_library(path)
        print("loaded")
    except OSError:
        print("not ours")
"""

REFUSED_LAUNCH = """
import subprocess

def test_falls_back():
    subprocess.run(["./refused"], check=True)
"""

TVM_FFI = """
import torch
import tvm_ffi.cpp

module = tvm_ffi.cpp.load_inline("inline", functions="fill", cuda_sources='''
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
__global__ void fill_kernel(float* x) { x[threadIdx.x] = threadIdx.x; }
void fill(tvm::ffi::TensorView x) { fill_kernel<<<1, 3>>>(static_cast<float*>(x.data_ptr())); }
''')
x = torch.empty(3, device="cuda")
module.fill(x)
print(x.tolist())
"""


@pytest.fixture(scope="module")
def run(copy_project, run_pytest, cuda, rocm):
    return run_pytest(copy_project("extension", "extension"), "emu-sm_90,emu-gfx942")


def verdicts(run, device, test):
    rows = [row for row in run.rows() if (row["device"], row["case"]) == (device, f"test_rows.py::{test}")]
    return {row["op"]: (row["status"], row["check"], row["where"]) for row in rows}


@pytest.mark.parametrize("device", ["emu-sm_90", "emu-gfx942"])
def test_setup_py_is_built_and_its_own_lines_are_named(run, device):
    lines = (PROJECTS / "extension/sum.cu").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "The read of x" in text)
    assert verdicts(run, device, "test_sum") == {"sum_rows": ("pass", "", ""), "(test)": ("pass", "", "")}
    assert verdicts(run, device, "test_row_too_many")["sum_rows"] == ("fail", "bounds", f"sum.cu:{line}")
    assert verdicts(run, device, "test_blas")["(test)"][0] == "unsupported"


def test_the_comparison_finds_an_assumption_of_32_lanes(run):
    assert verdicts(run, "emu-sm_90", "test_result_is_not_looked_at")["sum_rows"][0] == "pass"
    assert verdicts(run, "emu-gfx942", "test_result_is_not_looked_at")["sum_rows"][:2] == (
        "fail",
        "difference",
    )


def test_a_file_that_is_never_called_is_listed_and_not_compiled(run, cache):
    assert {row["op"] for row in run.rows() if row["status"] == "compiled_only"} == {"unused"}
    assert {path.name.partition("-")[0] for path in cache.glob("python/rows_cuda-*/*.o")} == {
        "binding",
        "sum",
    }


def test_port_takes_the_build_from_setup_py_and_the_states_from_the_tests(run, kernelgate, environment):
    def states(tests, code):
        words = ["port", run.folder, "--arch", "gfx942", "--json", "--", "-k", tests]
        found = kernelgate(*words, env=environment, code=code).json
        assert found["notes"] == ["The sources and their flags are from setup.py."]
        return {kernel["kernel"]: kernel["state"] for kernel in found["kernels"]}

    assert states("test_sum", 3) == {"sum_rows": "passes", "unused": "compiles"}
    assert states("test_sum or too_many", 1) == {"sum_rows": "fails", "unused": "compiles"}


def test_nothing_is_built_beside_the_sources(run):
    added = {path.name for path in run.folder.iterdir()} - {
        path.name for path in (PROJECTS / "extension").iterdir()
    }
    assert added <= {"pytest.ini", "junit.xml", "results", "__pycache__", ".pytest_cache"}


def test_a_library_that_is_loaded_by_its_path_is_our_build(run, emulate, environment):
    words = [sys.executable, "-c", SEARCH_FOR_THE_FILE]
    done = emulate(*words, device="emu-sm_90", env=environment, cwd=run.folder, code=3)
    assert done.stdout.splitlines() == ["loaded", "loaded", "not ours"]


def test_a_kernel_that_was_only_refused_has_no_verdict(tmp_path, run_pytest, cuda):
    (tmp_path / "refused.cu").write_text(
        "__global__ void wide() {}\nint main() { wide<<<1, 2048>>>(); return cudaGetLastError() == 0; }\n"
    )
    command = [cuda["compiler"], "-cudart", "shared", "-arch=sm_90", "refused.cu", "-o", "refused"]
    subprocess.run(command, cwd=tmp_path, check=True)
    (tmp_path / "test_refused.py").write_text(REFUSED_LAUNCH)
    run = run_pytest(tmp_path, "emu-sm_90")
    assert (run.code, run.outcome("test_falls_back")[0]) == (3, "passed")
    assert "not run: wide" in run.output


def test_a_header_that_is_replaced_by_an_older_file_is_compiled_again(tmp_path):
    source, header, output = tmp_path / "a.c", tmp_path / "a.h", tmp_path / "a.i"
    source.write_text('#include "a.h"\n')
    for text in ("edited", "restored"):
        header.write_text(text)
        os.utime(header, (1000, 1000))
        digest = Extension("a", [source], [], [], [], []).digest_of(source)
        make([Step("a.c", output, [source], ["cc", "-E", source], digest=digest)])
        assert text in output.read_text().splitlines()


@pytest.mark.parametrize("device", ["emu-sm_90", "emu-gfx942"])
@pytest.mark.parametrize("script", [LOAD_INLINE, TVM_FFI], ids=["load_inline", "tvm_ffi"])
def test_a_script_runs_under_exec(emulate, environment, cuda, rocm, script, device):
    assert emulate(sys.executable, "-c", script, device=device, env=environment).stdout == "[0.0, 1.0, 2.0]\n"
