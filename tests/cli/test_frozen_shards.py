"""A shard's cases must not move between releases, or machines that differ in version would miss some."""

import json


def test_the_same_names_are_dealt_to_the_same_shard(kernelgate, root, tmp_path):
    frozen = json.loads((root / "tests/fixtures/cases/second-of-three-shards.json").read_text())
    (tmp_path / "shapes.csv").write_text("rows,cols\n" + "".join(f"{rows},8\n" for rows in range(1, 13)))
    words = ["--filter", "softmax", "--shapes", "softmax=shapes.csv", "--only-shapes", "--shard", "2/3"]
    cases = kernelgate("check", "--plugin", "cpu", "--json", *words).json["cases"]
    assert sorted(f"{case['op']}/{case['case']}" for case in cases) == frozen
