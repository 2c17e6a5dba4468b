"""Follows docs/tutorial.md: each of its edits gives the output that it shows."""

import re
import shutil

import pytest


def quoted_lines(section):
    block = re.search(r"```console\n(.*?)```", section, re.DOTALL)[1]
    return [line for line in block.splitlines() if not line.startswith(("$", "..."))]


@pytest.mark.parametrize(("number", "code"), [(0, 0), (1, 1), (2, 1)])
def test_a_section(root, tmp_path, run_pytest, number, code):
    section = (root / "docs/tutorial.md").read_text().split("\n## ")[number]
    folder = shutil.copytree(root / "examples/triton", tmp_path / "triton")
    if diff := re.search(r"```diff\n(.*?)```", section, re.DOTALL):
        lines = diff[1].splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        (folder / "norm.py").write_text((folder / "norm.py").read_text().replace(old, new))
    run = run_pytest(folder, re.search(r"--kernelgate=(\S+)", section)[1])
    assert run.code == code
    assert quoted_lines(section)
    assert [line for line in quoted_lines(section) if line not in run.output] == []
