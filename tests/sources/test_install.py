"""The installed program, its packages, and the CMake function."""

import shutil
import subprocess

import pytest

FETCH = """cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES NONE)
include(FetchContent)
FetchContent_Declare(kernelgate GIT_REPOSITORY "file://{root}" GIT_TAG {commit})
FetchContent_MakeAvailable(kernelgate)
enable_testing()
kernelgate_add_plugins(mine SOURCES silu_mul.c)
"""


def run(*words, cwd=None):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_path_of_the_first_release_is_installed(root, build, tmp_path):
    frozen = (root / "tests/fixtures/interface-1.0/installed-paths.txt").read_text().splitlines()[1:]
    # These supplied what ROCm 5 lacks. CHANGELOG.md has the upgrade step.
    withdrawn = {"include/kernelgate/port/old_rocm.hpp", "include/kernelgate/port/amd/hip/hip_bf16.h"}
    gpu_plugins = {path for path in frozen if path.startswith(("lib/libcuda", "lib/libhip"))}
    not_built = {path for path in gpu_plugins if not (build / path).exists()}
    run("cmake", "--install", build, "--prefix", tmp_path)
    assert {path for path in frozen if not (tmp_path / path).is_file()} == withdrawn | not_built


def test_a_moved_installation_serves_find_package(build, tmp_path):
    run("cmake", "--install", build, "--prefix", tmp_path / "first", "--strip")
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    run(prefix / "bin/kernelgate", "new", "my_op", cwd=tmp_path)
    with (tmp_path / "my_op/kernelgate.toml").open("r+") as config:
        text = config.read()
        config.seek(0)
        config.write('backends = ["sim"]\n' + text)
    run("cmake", "-S", "my_op", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "out", cwd=tmp_path)
    assert (tmp_path / "out/my_op_plugins.d/libmy_op_sim_amd.so").exists()
    assert "PASSED" in run("ctest", "--test-dir", "out", "--no-tests=error", "--verbose", cwd=tmp_path)


@pytest.mark.parametrize("generator", ["TGZ", "DEB"])
def test_a_package_runs_the_job_where_it_is_unpacked(build, tmp_path, generator):
    if generator == "DEB" and not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    run("cpack", "--config", build / "CPackConfig.cmake", "-G", generator, "-B", tmp_path)
    (package,) = tmp_path.glob("kernelgate*")
    if generator == "DEB":
        depends = run("dpkg-deb", "--field", package, "Depends")
        assert "libfmt" in depends
        assert "hip" not in depends
        run("dpkg-deb", "--extract", package, tmp_path / "unpacked")
    else:
        shutil.unpack_archive(package, tmp_path / "unpacked")
    (prefix,) = (tmp_path / "unpacked").iterdir()
    program = prefix / "bin/kernelgate"
    assert "1 timed" in run(
        program, "run", prefix / "share/doc/kernelgate/examples/c_plugin", "--runs", "1", cwd=tmp_path
    )
    assert "PASSED" in run(program, "check", "--plugin", "sim", "--filter", "silu_mul", cwd=tmp_path)


@pytest.fixture
def fetching_project(root, tmp_path):
    """Configures, in tmp_path/out, a user's project that fetches this commit of kernelgate."""
    if not (root / ".git").exists():
        pytest.skip("this is not a git checkout")
    commit = run("git", "rev-parse", "HEAD", cwd=root).strip()
    (tmp_path / "CMakeLists.txt").write_text(FETCH.format(root=root, commit=commit))
    shutil.copy(root / "examples/c_plugin/silu_mul.c", tmp_path)
    run("cmake", "-G", "Ninja", "-B", "out", "-DKERNELGATE_CUDA=OFF", "-DKERNELGATE_HIP=OFF", cwd=tmp_path)


def test_fetch_content_from_a_git_url(fetching_project, tmp_path):
    assert "Total Tests: 1" in run("ctest", "--test-dir", "out", "--show-only", cwd=tmp_path)
    assert "bin/kernelgate" in run("ninja", "-C", "out", "-t", "query", "CMakeFiles/mine", cwd=tmp_path)


@pytest.mark.long
def test_a_fetching_project_builds_and_passes_its_test(fetching_project, tmp_path):
    run("cmake", "--build", "out", cwd=tmp_path)
    run("ctest", "--test-dir", "out", "--no-tests=error", cwd=tmp_path)
