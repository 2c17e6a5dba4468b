"""What should have run and did not is exit 3, by name, from the job and again from the gate."""

import pytest

EXEMPT = '[[exempt]]\nop = "scale"\ncase = "{}"\nreason = "needs a bigger machine"\n'


def no_verdict(result):
    return " ".join(result.json["no_verdict"])


@pytest.mark.parametrize("variant", ["odd", "tall_openly"])
def test_a_kernel_may_refuse_some_cases_or_declare_a_size_away(on, variant):
    on("check", "refusing", variant)


@pytest.mark.parametrize(("variant", "size"), [("wide", "cols"), ("tall", "rows"), ("several", "rows")])
def test_refusing_all_but_the_smallest_cases_gives_no_verdict(on, kernelgate, variant, size):
    said = f"it refused every case with {size} above 1 (not this shape)"
    assert said in no_verdict(on("check", "refusing", f"{variant} odd", "--json", code=3))
    assert said in no_verdict(kernelgate("gate", "results", "results", "--json", code=3))


def test_each_shard_judges_refusals_by_the_whole_level(on):
    for shard in ("1/6", "4/6"):
        on("check", "refusing", "odd", "--shard", shard)
        assert "cols above 1" in no_verdict(
            on("check", "refusing", "wide", "--shard", shard, "--json", code=3)
        )


def test_a_listed_shape_must_run(on, tmp_path):
    (tmp_path / "shapes.csv").write_text("dtype,rows,cols\nf32,3,16\nbf16,3,77\n")
    shapes = ["--shapes", "scale=shapes.csv", "--json"]
    for variant in ("odd", "only_f32"):
        said = no_verdict(on("check", "refusing", variant, *shapes, code=3))
        assert "'dtype=bf16 rows=3 cols=77' at shapes.csv, line 3" in said
    on("check", "refusing", "only_f32 only_bf16", *shapes)


def test_a_case_that_cannot_be_run_is_no_limit_unless_it_is_exempt(on, kernelgate, tmp_path, rows):
    assert "could not run 1 case" in no_verdict(on("check", "refusing", "too_big", "--json", code=3))
    assert "cols=33" in no_verdict(kernelgate("gate", "results", "results", "--json", code=3))
    (tmp_path / "other.toml").write_text(EXEMPT.format("*cols=34*"))
    on("check", "refusing", "too_big", "--config", "other.toml", code=3)

    (tmp_path / "exempt.toml").write_text(EXEMPT.format("*cols=33*"))
    text = on("check", "refusing", "too_big", "--config", "exempt.toml", "--out", "exempt").stdout
    assert "needs a bigger machine" in text and "1 case exempt" in text
    assert [row["caveats"] for row in rows("check", "exempt") if row["cause"] == "exempt"] == [
        "exempt: scale/*cols=33* (needs a bigger machine)"
    ]
    [caveat] = kernelgate("gate", "exempt", "exempt", "--json").json["caveats"]
    assert (caveat["kind"], caveat["kernels"]) == ("exempt", ["scale [too_big]"])


def test_a_launcher_that_runs_out_of_memory_fails(on):
    [failure] = on("check", "refusing", "out_of_memory", "--shrink", 0, "--json", code=1).json["failures"]
    assert failure["check"] == "launch" and "no room for scratch" in failure["reason"]


def test_a_configuration_that_does_not_run_is_recorded(on, rows):
    on("check", "refusing", "configuration")
    passed = {(row["cause"], row["reason"]) for row in rows("check") if row["status"] == "pass"}
    assert passed == {("refused", "the configuration wide=1 did not run: too wide")}
    assert "wide=1 did not run" in no_verdict(on("check", "refusing", "too_big_when_wide", "--json", code=3))


def test_a_kernel_with_no_huge_case_inside_its_limits_has_no_verdict(on, tmp_path):
    said = no_verdict(on("check", "limited", "excludes_all", "--level", "huge", "--json", code=3))
    assert "its declarations exclude every case" in said


@pytest.mark.parametrize("command", ["run", "bench", "tune"])
def test_declining_every_timed_case_gives_no_verdict(on, command):
    assert "declined every timed case" in no_verdict(on(command, "refusing", "timed", "--json", code=3))


@pytest.mark.parametrize(
    "words",
    [("--filter", "scale", "--filter", "scael"), ("--variant", "od"), ("--device", "0", "--device", "7")],
)
def test_a_selector_that_matches_nothing_is_named_beside_one_that_does(on, words):
    said = no_verdict(on("check", "refusing", "odd", *words, "--json", code=3))
    assert said.endswith(f"matches {words[-2]} {words[-1]}")


def test_cases_with_no_elements_are_no_evidence(on):
    said = no_verdict(on("check", "faulty", "right", "--filter", "scale/*rows=0 *", "--json", code=3))
    assert said == "scale: none of the selected cases was verified (no elements)"
    on("check", "faulty", "right", "--filter", "scale/*values=zeros")


def test_a_looser_bound_travels_with_checks_and_times(on, kernelgate, tmp_path, rows):
    on("run", "refusing", "loose", "--runs", 1)
    wanted = "looser_bound: a bound 4 times as wide: sums in fp16"
    for kind in ("check", "bench"):
        first, *others = [row["caveats"] for row in rows(kind)]
        assert set(others) == {wanted}
        assert first.startswith(f"{wanted}\nstill_caught: still catches a relative error of ")
    text = kernelgate("gate", "results", "results", "--markdown", "comment.md", code=None).stdout
    assert text.count("sums in fp16") == (tmp_path / "comment.md").read_text().count("sums in fp16") == 1
