import re


def test_version(kernelgate):
    assert re.fullmatch(r"kernelgate \d+\.\d+\.\d+\n", kernelgate("--version").stdout)


def test_unknown_command_is_bad_usage(kernelgate):
    assert "no command 'frobnicate'" in kernelgate("frobnicate", code=2).stderr
