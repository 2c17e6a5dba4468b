"""scripts/install-deps against stand-ins for apt, dpkg, sudo and id that record their calls."""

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
    for name in ("awk", "bash", "cat", "dirname", "env", "grep", "readlink", "sort"):
        (tmp_path / name).symlink_to(shutil.which(name))

    def run(*words, user=0, sudo=None, answer=None, missing="libfmt-dev | ninja-build"):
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
            [root / "scripts/install-deps", *words],
            env={"PATH": str(tmp_path)},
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
