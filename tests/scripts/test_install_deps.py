"""scripts/install-deps against stand-ins for apt, dpkg, sudo, id and unpack-rocm that record their calls."""

import os
import pty
import shutil
import subprocess

import pytest

INSTALL = "apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends libfmt-dev ninja-build"


@pytest.fixture
def install(root, tmp_path):
    """Returns the result, and the calls that would have changed the system."""
    log = tmp_path / "calls"
    log.touch()
    shutil.copytree(root / "scripts", tmp_path / "scripts")
    (tmp_path / "scripts/unpack-rocm").write_text(f'#!/bin/sh\necho "unpack-rocm $*" >>"{log}"\n')
    for name in ("awk", "bash", "cat", "dirname", "env", "grep", "readlink", "sort"):
        (tmp_path / name).symlink_to(shutil.which(name))

    def run(*words, user=0, sudo=None, answer=None, missing="libfmt-dev | ninja-build", **variables):
        programs = {
            "id": f"echo {user}",
            "dpkg-query": f"case $3 in {missing}) echo 'not-installed ' ;; *) echo 'installed ' ;; esac",
            "apt-get": f'echo "apt-get $*" >>"{log}"',
        }
        if sudo is not None:
            programs["sudo"] = f'[ "$1" != -n ] || exit {sudo}; printf "sudo " >>"{log}"; exec "$@"'
        for name, body in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        keyboard, terminal = pty.openpty()
        os.write(keyboard, f"{answer}\n".encode())
        done = subprocess.run(
            [tmp_path / "scripts/install-deps", *words],
            env={"PATH": str(tmp_path), "KERNELGATE_SYSTEM_ROOT": str(tmp_path / "system"), **variables},
            stdin=subprocess.DEVNULL if answer is None else terminal,
            capture_output=True,
            text=True,
        )
        os.close(keyboard)
        os.close(terminal)
        return done, log.read_text().splitlines()

    return run


def test_with_no_terminal_it_says_what_and_installs_only_that(install):
    done, calls = install()
    assert done.returncode == 0
    assert done.stderr.startswith("These packages are missing: libfmt-dev ninja-build\n")
    assert calls[0].endswith(" update")
    assert calls[1:] == [INSTALL]


def test_nothing_missing_means_no_call_and_no_word(install):
    done, calls = install("build", "test", missing="none")
    assert (done.returncode, done.stderr, calls) == (0, "", [])


@pytest.mark.parametrize("how", [{"answer": "n"}, {"answer": "y", "user": 1000}, {"user": 1000, "sudo": 1}])
def test_declined_or_unable_it_gives_the_command(install, how):
    done, calls = install(**how)
    assert (done.returncode, calls) == (1, [])
    assert "sudo apt-get install libfmt-dev ninja-build" in done.stderr


def test_the_option_declines(install):
    done, calls = install("--yes", "--no-install")
    assert (done.returncode, calls) == (1, [])


@pytest.mark.parametrize("how", [{"sudo": 0}, {"sudo": 1, "answer": ""}])
def test_a_user_installs_through_sudo(install, how):
    done, calls = install(user=1000, **how)
    assert (done.returncode, calls[1]) == (0, f"sudo {INSTALL}")


def test_an_unknown_list_is_bad_usage(install):
    assert install("everything")[0].returncode == 2


def put_rocm(folder, major, minor):
    (folder / "include/hip").mkdir(parents=True)
    (folder / "include/hip/hip_version.h").write_text(
        f"#define HIP_VERSION_MAJOR {major}\n#define HIP_VERSION_MINOR {minor}\n"
    )


@pytest.mark.parametrize("system", ["debian", "ubuntu"])
def test_an_old_rocm_gets_a_current_one_beside_it(install, tmp_path, system):
    put_rocm(tmp_path / "system/usr", 5, 7)
    put_rocm(tmp_path / "system/opt/rocm", 6, 3)
    (tmp_path / "system/etc").mkdir()
    (tmp_path / "system/etc/os-release").write_text(f"ID={system}\n")
    unpack = f"unpack-rocm {tmp_path}/system/opt/kernelgate/rocm"
    done, calls = install("--no-install", "hip", missing="none")
    assert (done.returncode, calls) == (1, [])
    assert unpack in done.stderr
    done, calls = install("hip", missing="debian-archive-keyring", user=1000, sudo=0)
    assert done.returncode == 0
    assert calls[1].endswith(" debian-archive-keyring")
    assert calls[2:] == [f"sudo {unpack}"]


@pytest.mark.parametrize(
    ("folder", "version"), [("opt/rocm", (6, 4)), ("usr", (10, 0)), ("opt/kernelgate/rocm", (7, 2))]
)
def test_a_current_rocm_needs_nothing(install, tmp_path, folder, version):
    put_rocm(tmp_path / "system" / folder, *version)
    done, calls = install("hip", missing="*")
    assert (done.returncode, done.stderr, calls) == (0, "", [])


@pytest.mark.parametrize(("system", "package"), [("debian", "llvm-22-dev"), ("ubuntu", "llvm-20-dev")])
def test_a_build_needs_llvm_only_where_there_is_code_to_emulate(install, tmp_path, system, package):
    (tmp_path / "system/etc").mkdir(parents=True)
    (tmp_path / "system/etc/os-release").write_text(f"ID={system}\n")

    def wants_llvm(*words):
        return f"missing: {package}\n" in install("--no-install", *words, missing="llvm-*-dev")[0].stderr

    assert not wants_llvm("build")
    assert wants_llvm("emu")
    assert wants_llvm("build", "hip")
    put_rocm(tmp_path / "system/opt/rocm", 7, 2)
    assert wants_llvm()
    assert not wants_llvm("--no-emulator", "build")


def test_a_variable_that_names_an_old_rocm_installs_no_second_current_one(install, tmp_path):
    put_rocm(tmp_path / "old", 5, 7)
    put_rocm(tmp_path / "system/opt/kernelgate/rocm", 7, 2)
    done, calls = install("hip", missing="*", ROCM_PATH=str(tmp_path / "old"))
    assert (done.returncode, done.stderr, calls) == (0, "", [])


@pytest.mark.skipif(not shutil.which("apt-get"), reason="apt is not installed")
def test_unpacking_refuses_an_unsigned_archive_and_a_folder_in_use(root, tmp_path):
    for archive, suite in [("debian", "bookworm"), ("debian-security", "bookworm-security")]:
        (tmp_path / archive / "dists" / suite).mkdir(parents=True)
        (tmp_path / archive / "dists" / suite / "Release").write_text(f"Suite: {suite}\nComponents: main\n")

    def unpack(folder):
        env = {**os.environ, "KERNELGATE_DEBIAN_MIRROR": f"file:{tmp_path}", "LC_ALL": "C"}
        done = subprocess.run([root / "scripts/unpack-rocm", folder], env=env, capture_output=True, text=True)
        assert done.returncode != 0
        return done.stderr

    assert "is not signed" in unpack(tmp_path / "new/rocm")
    assert list((tmp_path / "new").iterdir()) == []
    assert "exists already" in unpack(tmp_path / "debian")
