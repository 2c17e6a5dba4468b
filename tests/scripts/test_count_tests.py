"""The closing line of scripts/test, from what CTest really writes."""

import subprocess
import sys

TESTS = """
add_test(passes true)
add_test(fails false)
add_test(was_not_built /nowhere/program)
add_test(skips echo SKIPPED)
set_tests_properties(skips PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
"""


def test_a_missing_program_or_file_counts_as_failed(root, tmp_path):
    (tmp_path / "CTestTestfile.cmake").write_text(TESTS)

    def count(pattern, *more):
        subprocess.run(
            ["ctest", "-R", pattern, "--output-junit", "out.xml"], cwd=tmp_path, capture_output=True
        )
        command = [sys.executable, root / "scripts/lib/count_tests.py", "out.xml", *more]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout.strip()

    assert count(".") == (1, "1 passed, 2 failed, 1 skipped")
    assert count("passes|skips") == (0, "1 passed, 0 failed, 1 skipped")
    assert count("skips") == (1, "0 passed, 0 failed, 1 skipped")
    assert count("passes", "never-written.xml") == (1, "1 passed, 1 failed, 0 skipped")
