"""The bundled references and bounds, against PyTorch on the CPU."""

import subprocess
import sys


def test_every_reference_that_pytorch_can_express_agrees_with_it(root, build):
    words = [sys.executable, root / "benchmarks/peers/check_references.py", "--build", build]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and ", 0 differ" in done.stdout, done.stdout + done.stderr


def test_the_bound_of_attention_admits_pytorchs_fused_kernel(root, kernelgate):
    words = ("check", root / "benchmarks/peers/pytorch_attention.py", "--plugin", "cpu", "--variant", "flash")
    cases = kernelgate(*words, "--json", env={"KERNELGATE_PYTHON": sys.executable}).json["cases"]
    assert sum(case["evidence"] for case in cases) > 50
