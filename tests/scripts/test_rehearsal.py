"""The whole life of a project under the workflows' commands."""

import os
import re
import subprocess

import pytest


@pytest.mark.long
def test_nights_pull_requests_and_the_report(root, build, tmp_path):
    stage = tmp_path / "a stage"
    environment = os.environ | {"KERNELGATE_BUILD_DIR": str(build)}
    done = subprocess.run(
        [root / "scripts/ci/rehearse", stage], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

    def git(folder, *words):
        return subprocess.check_output(["git", "-C", stage / folder, *words], text=True).strip()

    assert git("remote.git", "rev-list", "--count", "kernelgate-results") == "6"
    # Plain checks would stay in git's history even after they were compacted.
    ever = git("remote.git", "log", "--format=", "--name-only", "kernelgate-results").split()
    assert {name.rpartition(".")[2] for name in ever if "/check-" in name} == {"kgz"}
    assert "It sums with more care" in (stage / "site/index.html").read_text()
    before, culprit = (git("project", "rev-parse", name)[:8] for name in ("main~", "main"))
    assert f"{before}..{culprit}" in (stage / "slow-site/index.html").read_text()
    assert "### Regressions" in (stage / "jobs/slow-night.publish.md").read_text()
    findings, caveats = (stage / "jobs/wrong-sim.pr.md").read_text().split("**Caveats**")
    assert "wave64" in findings
    assert "wave32" not in findings
    assert "as translated" in caveats
    if "No HIP compiler" not in done.stdout:
        assert re.search(r"gfx942 +64 .* row_sum", (stage / "jobs/clean-sim.pr.md").read_text())
        findings, caveats = (stage / "jobs/wrong-emu.pr.md").read_text().split("**Caveats**")
        assert "emu-gfx942" in findings
        assert "emu-gfx1100" not in findings
        assert "on the emulator, not on a GPU" in caveats
        assert "ran on the emulator" in (stage / "site/index.html").read_text()
