"""What becomes of PTX that is damaged, too large, or not emulated."""

import numpy as np
import pytest

from ..cuda_module import launch, run_on_emulator

MODULE = """.version 8.4
.target {target}
.address_size 64
{outside}
.visible .entry store(.param .u64 to)
{{
.reg .b64 %rd0; .reg .b32 %r<2>; .reg .pred %p0; // Größe
{inside}
ld.param.u64 %rd0, [to];
st.global.u32 [%rd0], 7;
}}
"""


@pytest.fixture
def run(program, emulator, tmp_path):
    def run(outside="", inside="", target="sm_80", arch="sm_90", saved=str):
        text = saved(MODULE.format(outside=outside, inside=inside, target=target))
        return run_on_emulator(program, arch, [launch(text, "store", [1], 1, [bytes(4)])], tmp_path)

    return run


@pytest.mark.parametrize(
    "saved",
    [
        str,
        str.rstrip,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t"),
    ],
    ids=["plain", "no last newline", "CRLF", "byte order mark", "tabs"],
)
def test_a_module_runs_however_it_was_saved(run, saved):
    done, ((_, (stored,)),) = run(saved=saved)
    assert done.returncode == 0
    assert np.frombuffer(stored, np.uint32) == 7


@pytest.mark.parametrize(
    ("outside", "inside", "said"),
    [
        ("/* open", "", "line 4 of its PTX: a comment is never closed"),
        (".global .b8 huge[4294967296];", "", "line 4 of its PTX: a variable must be smaller than 4 GiB"),
        (
            ".global .b8 few[1] = {1, 2};",
            "",
            "line 4 of its PTX: there are more initial values than elements",
        ),
        ("", "mov.b32 %r0, ;", "line 8 of its PTX: expected an operand"),
        ("", "mov.b32 %r0, 99999999999999999999;", "line 8 of its PTX: expected a number of at most 64 bits"),
        ("", "{" * 300 + "}" * 300, "line 8 of its PTX: it nests more than 200 deep"),
        (
            "",
            ".local .b8 stack[600000];",
            "line 8 of its PTX: a function's local variables take more than 512 KiB",
        ),
        ("", "alloca.u64 %rd0, 16;", "alloca.u64"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_run_has_no_verdict_and_names_its_cause(run, outside, inside, said):
    done, _ = run(outside, inside)
    assert done.returncode == 3, done.stderr
    assert said in done.stderr


def test_a_files_name_is_shown_as_it_is_spelt(run):
    done, _ = run(r'.file 1 "/src/gr\303\266\303\237e.cu"', ".loc 1 12 3\ntrap;")
    assert "größe.cu:12" in done.stderr


def test_an_instruction_that_is_never_reached_may_be_unknown(run):
    assert run(inside="bra over; alloca.u64 %rd0, 16; over:")[0].returncode == 0


def test_ampere_does_not_run_hoppers_code(run):
    assert run(target="sm_90", arch="sm_90")[0].returncode == 0
    done, _ = run(target="sm_90", arch="sm_80")
    assert done.returncode == 3
    assert "sm_90" in done.stderr
