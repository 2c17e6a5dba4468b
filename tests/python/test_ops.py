"""Declaring an op, splitting its cases, and recording them from a model."""

import ctypes
import re
import subprocess
from pathlib import Path

import kernelgate as kg
import pytest
import torch
import torch.nn.functional as F
from kernelgate.ops import abi, registry
from kernelgate.ops.errors import Status, StatusError
from kernelgate.ops.fingerprints import fingerprint_of_op
from kernelgate.ops.suite_table import SuiteTable

SDK = Path(__file__).parents[2] / "sdk"
ROWS = kg.tensor("rows", "cols")


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "OPS", [])
    monkeypatch.setattr(registry, "KERNELS", [])


def test_the_structs_and_numbers_are_those_of_the_header(tmp_path):
    lines = ["#include <kernelgate/abi.h>"]
    facts = {"KG_ABI_MAJOR": abi.MAJOR, "KG_ABI_MINOR": abi.MINOR, "KG_FILL_VERSION": abi.FILL_VERSION}
    for name, struct in abi.STRUCTS.items():
        facts[f"sizeof({name})"] = ctypes.sizeof(struct)
        facts |= {f"offsetof({name}, {field})": getattr(struct, field).offset for field, _ in struct._fields_}
    prefixes = {
        Status: "",
        abi.Role: "",
        abi.Trait: "",
        abi.ValueKind: "VALUE_",
        abi.Fill: "FILL_",
        abi.Values: "VALUES_",
        abi.Peak: "PEAK_",
        abi.Needs: "NEEDS_",
        abi.KeyKind: "KEY_",
        abi.CaseUse: "CASE_",
        abi.TensorFlag: "TENSOR_",
    }
    facts |= {f"KG_{prefix}{one.name}": one.value for kind, prefix in prefixes.items() for one in kind}
    lines += [f"static_assert({expression} == {value});" for expression, value in facts.items()]
    (tmp_path / "facts.cpp").write_text("\n".join(lines))
    subprocess.run(["c++", "-std=c++20", "-fsyntax-only", f"-I{SDK}", tmp_path / "facts.cpp"], check=True)


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: kg.op(name="f", x=ROWS)(lambda x, w: x), "the parameter 'w' has no default"),
        (lambda: kg.op(name="f", x=ROWS, y=ROWS)(lambda x: x), "'y' is declared, but is no parameter"),
        (
            lambda: kg.op(name="f", x=ROWS, where="row > 1")(lambda x: x),
            "'row' is neither a size nor an option",
        ),
        (lambda: kg.op(name="f", x=kg.tensor("rows cols"))(lambda x: x), "neither a name nor an expression"),
        (lambda: kg.op(name="f", x=kg.tensor("offset"))(lambda x: x), "cannot be called 'offset'"),
        (lambda: kg.op(x=ROWS)(lambda x: x), "give it one with name="),
        (lambda: kg.tensor(("rows", "cols")), "a dimension is a number"),
        (lambda: kg.tensor("n", values=["huge"]), "`values` is a list of some of zeros"),
        (lambda: kg.bundled("scan").kernel(abs, tunes={}), "did you mean 'tune'"),
        (lambda: kg.bundled("scan").kernel(abs, tune={"block": ["a"]}), "whole numbers"),
        (lambda: kg.bundled("scan").kernel(abs, extra_roundings=2), "a number and a reason"),
        (lambda: [kg.bundled("scan").kernel(abs) for _ in range(2)], "name this one with variant="),
    ],
)
def test_a_wrong_declaration_is_explained(declare, words):
    with pytest.raises(kg.DeclarationError, match=re.escape(words)):
        declare()


def parts_of(op, **sizes):
    return SuiteTable(op).parts_of(op.fixed_values() | {"dtype": torch.float32} | sizes)


@pytest.mark.parametrize(
    ("function", "split"),
    [
        (lambda x: x.softmax(1), {"rows"}),
        (lambda x: x.softmax(0), {"cols"}),
        (lambda x: x.cumsum(0).cumsum(1), set()),
        (lambda x: x.softmax(1) + torch.arange(len(x))[:, None] // 1000, set()),
        (lambda x: x.softmax(1) / len(x), set()),
        (lambda x: (x.softmax(1), x.sum(0)), {"rows"}),
        (lambda x: (x.softmax(1), x.mean(0)), set()),
    ],
)
def test_a_large_case_is_split_only_along_sizes_that_allow_it(function, split):
    assert set(parts_of(kg.op(name="f", x=ROWS)(function), rows=2048, cols=2048).extents) == split


def test_sizes_at_which_the_reference_would_not_fit_make_no_case():
    op = kg.op(name="f", x=ROWS)(lambda x: (x @ x.t()).softmax(1) @ x)
    assert parts_of(op, rows=1000, cols=8).problem.flops()[0] == 4 * 1000 * 1000 * 8
    with pytest.raises(StatusError, match="cannot be run in parts"):
        parts_of(op, rows=65537, cols=8)


def test_a_shape_that_cannot_be_worked_out_must_be_declared():
    with pytest.raises(kg.DeclarationError, match=r"out=kg\.output"):
        parts_of(kg.op(name="f", x=ROWS)(lambda x: x[:, :: x.shape[0]]), rows=2, cols=2)


def test_an_ops_fingerprint_follows_its_reference_and_declarations():
    def fingerprint(function, x=ROWS):
        op = kg.op(name="f", x=x)(function)
        return fingerprint_of_op(op, SuiteTable(op).signature)

    usual = fingerprint(lambda x: x * 2)
    assert usual == fingerprint(lambda x: x * 2)
    assert usual != fingerprint(lambda x: x * (2 if len(x) < 999 else 0))
    assert usual != fingerprint(lambda x: x * 2, kg.tensor("rows", "cols", values=[]))


@pytest.fixture
def norm():
    return kg.op(name="norm", x=ROWS, w=kg.tensor("cols", optional=True))(lambda x, w: x)


def test_shapes_are_recorded_from_a_model_and_then_checked(norm, tmp_path, job):
    model = torch.nn.Sequential(
        torch.nn.RMSNorm(24), torch.nn.Linear(24, 40), torch.nn.RMSNorm(40, elementwise_affine=False)
    )
    for tokens in (5, 5, 1):
        with norm.record(tmp_path / "shapes.csv", torch.nn.RMSNorm):
            model.bfloat16()(torch.ones(2, tokens, 24).bfloat16())
    assert (
        tmp_path / "shapes.csv"
    ).read_text() == "dtype,has_w,rows,cols\nbf16,1,10,24\nbf16,0,10,40\nbf16,1,2,24\nbf16,0,2,40\n"

    source = (
        "import kernelgate as kg\n"
        'kg.op(name="norm", x=kg.tensor("rows", "cols"), w=kg.tensor("cols", optional=True))'
    )
    (tmp_path / "ops.py").write_text(source + "(lambda x, w: -x).kernel(lambda x: -x)")
    done = job(
        "run",
        "ops.py",
        "--plugin",
        "cpu",
        "--shapes",
        "norm=shapes.csv",
        "--only-shapes",
        "--runs",
        "1",
        cwd=tmp_path,
    )
    assert (done.code, len(done.summary["cases"]), len(done.summary["timed"])) == (0, 4, 4), done.text


def test_a_compiled_function_can_be_watched_and_a_size_worked_out(tmp_path):
    op = kg.op(name="f", x=kg.tensor("rows", "2 * half"))(lambda x: x)
    with (
        pytest.warns(UserWarning, match="dtype is f64, which the op does not list"),
        op.record(tmp_path / "shapes.csv", F.gelu),
    ):
        F.gelu(torch.ones(3, 10))
        F.gelu(torch.ones(3, 10).double())
    assert (tmp_path / "shapes.csv").read_text() == "dtype,rows,half\nf32,3,5\n"


def test_recording_nothing_is_an_error_and_another_file_is_left_alone(norm, tmp_path):
    with (
        pytest.raises(RuntimeError, match="none of the watched functions was called"),
        norm.record(tmp_path / "a.csv"),
    ):
        pass
    (tmp_path / "a.csv").write_text("m,n\n1,2\n")
    with pytest.raises(ValueError, match="has no column dtype"), norm.record(tmp_path / "a.csv"):
        pytest.fail("the model ran, and its recording would be lost")
    assert (tmp_path / "a.csv").read_text() == "m,n\n1,2\n"


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("\n", "dtype,has_w,rows,cols\nf32,0,2,3\n"),
        ("op,dtype,has_w,rows,cols\nother,f32,0,2,3", "\nnorm,f32,0,2,3\n"),
        ("Rows; Cols; DType; has_w\n4; 5; f32; 0\n", "2;3;f32;0\n"),
        ("\ufeffop,dtype,has_w,rows,cols\r\nnorm,f32,0,2,3\r\n", ""),
    ],
)
def test_a_recording_is_added_to_what_the_file_holds(norm, tmp_path, before, added):
    (tmp_path / "a.csv").write_bytes(before.encode())
    with norm.record(tmp_path / "a.csv"):
        norm(torch.ones(2, 3), None)
    assert (tmp_path / "a.csv").read_bytes().decode() == before + added
