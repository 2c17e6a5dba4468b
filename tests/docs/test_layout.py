"""Holds the source tree to the layout that docs/architecture.md describes."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCE_FOLDERS = ["sdk", "shims", "common", "suites", "plugins", "harness"]
SOURCE_SUFFIXES = {".h", ".c", ".hpp", ".cpp", ".cu", ".cuh", ".hip"}

# What each module outside harness/ may include, directly or through the modules named. The harness's modules
# say that in their CMakeLists.txt.
DEPENDENCIES = {
    "sdk": set(),
    "shims": {"sdk"},
    "common": set(),
    "suites": {"sdk"},
    "plugins/host": {"sdk"},
    "plugins/cpu": {"plugins/host"},
    "plugins/device": {"plugins/host"},
    "plugins/coverage": {"plugins/device", "common"},
    "plugins/sim": {"plugins/coverage", "shims"},
    "plugins/emu": {"plugins/coverage"},
    "plugins/gpu": {"plugins/host"},
    "plugins/kernels": {"plugins/gpu"},
    "plugins/planted": {"sdk"},
}
# This header picks the runtime of the backend that is being compiled for, and the simulator's is a shim.
EXCEPTION = ("sdk/kernelgate/backend.hpp", "shims/kernelgate/sim/backend.hpp")

# Subfolders of these mirror a vendor's headers or a user's files, so the page need not name them.
MIRRORS = re.compile(
    r"(shims/kernelgate/(sim/vendor|port)|tests/fixtures/[^/]+|tests/emu/package/projects|examples/results)/"
)

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL
)
# A definition at namespace scope, which clang-format leaves unindented.
TYPE_DEFINITION = re.compile(
    r"^(?:struct|class|union|enum(?: class)?) (?:\[\[\w+\]\] )?(\w+)(?: final)? (?:\{|: )|^using (\w+) =",
    re.MULTILINE,
)
EFFECTFUL_HEADERS = {"support/process.hpp", "support/progress.hpp", "iostream", "spawn.h"}
EFFECTFUL_CALL = re.compile(
    r"\b(?:print|println|printf|fprintf|puts|fputs|system|popen|fork|execv\w*|posix_spawnp?)\("
    r"|\b(?:cout|cerr|clog|stdout|stderr)\b|\bFileLock(?: \w+[({]|>)"
)


def sources(root: Path, *folders: str) -> list[str]:
    paths = (path for folder in folders for path in (root / folder).rglob("*"))
    return sorted(str(path.relative_to(root)) for path in paths if path.suffix in SOURCE_SUFFIXES)


def code_of(path: Path) -> str:
    return COMMENT_OR_LITERAL.sub("", path.read_text())


def module_of(file: str) -> str:
    parts = file.split("/")
    return "/".join(parts[:2]) if parts[0] in ("harness", "plugins") else parts[0]


def included_files(root: Path, file: str) -> list[str]:
    """The project's files that `file` includes. Every include root is tried, whatever the build allows."""
    found = []
    for name in INCLUDE.findall((root / file).read_text()):
        folders = [os.path.dirname(file), *SOURCE_FOLDERS, "."]
        paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
        if path := next((path for path in paths if (root / path).is_file()), None):
            found.append(path)
    return found


def allowed_modules(root: Path) -> dict[str, set[str]]:
    """The modules that each may include. Raises CycleError if their dependencies form a cycle."""
    direct = dict(DEPENDENCIES)
    for path in root.glob("harness/*/CMakeLists.txt"):
        module = f"harness/{path.parent.name}"
        libraries = re.findall(r"\bkg_(\w+)", re.sub(r"#.*", "", path.read_text()))
        direct[module] = {"sdk", "common", *(f"harness/{name}" for name in libraries)} - {module}
    allowed: dict[str, set[str]] = {}
    for module in TopologicalSorter(direct).static_order():
        allowed[module] = {module}.union(*(allowed[below] for below in direct[module]))
    return allowed


def wrong_includes(root: Path) -> list[tuple[str, str]]:
    allowed = allowed_modules(root)
    return [
        (file, included)
        for file in sources(root, *SOURCE_FOLDERS)
        for included in included_files(root, file)
        if module_of(included) not in allowed.get(module_of(file), {module_of(file)})
        and (file, included) != EXCEPTION
    ]


def effects_of_gate(root: Path) -> list[str]:
    """The files that print or start a process, among the gate's, the headers it reaches and their .cpp."""
    reached = sources(root, "harness/gate")
    for file in reached:
        reached.extend(sorted(set(included_files(root, file)) - set(reached)))
    files = {root / file for file in reached}
    files |= {path.with_suffix(".cpp") for path in files if path.with_suffix(".cpp").exists()}
    files.discard(root / "harness/support/files.cpp")  # Only its FileLock prints, and that is sought by name.
    return sorted(
        str(path.relative_to(root))
        for path in files
        if EFFECTFUL_HEADERS & set(INCLUDE.findall(path.read_text())) or EFFECTFUL_CALL.search(code_of(path))
    )


def repeated_type_names(root: Path) -> dict[str, list[str]]:
    definitions = defaultdict(list)
    for file in sources(root, "harness"):
        for name, alias in TYPE_DEFINITION.findall(code_of(root / file)):
            definitions[name or alias].append(file)
    return {name: files for name, files in definitions.items() if len(files) > 1}


def unnamed_folders(files: list[str], page: str) -> list[str]:
    folders = {str(folder) for file in files for folder in Path(file).parents} - {"."}
    return sorted(folder for folder in folders if not MIRRORS.match(folder) and f"`{folder}`" not in page)


def test_includes_point_one_way() -> None:
    assert wrong_includes(ROOT) == []


def test_the_gate_neither_prints_nor_starts_a_process() -> None:
    assert effects_of_gate(ROOT) == []


def test_one_name_means_one_type() -> None:
    assert repeated_type_names(ROOT) == {}


def test_the_architecture_page_names_every_folder() -> None:
    if not (ROOT / ".git").exists():
        pytest.skip("only git can tell the project's folders from those that a build left")
    files = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    assert unnamed_folders(files, (ROOT / "docs/architecture.md").read_text()) == []


# The tests below plant a fault in a copy of the sources, to show that those above can fail.


@pytest.fixture
def tree(tmp_path: Path) -> Path:
    for folder in SOURCE_FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def append(path: Path, line: str) -> None:
    with path.open("a") as file:
        file.write(line + "\n")


def test_an_include_that_points_the_wrong_way_is_noticed(tree: Path) -> None:
    planted = [
        ("harness/gate/rule.cpp", '"job/job.hpp"', "harness/job/job.hpp"),
        ("harness/job/job.cpp", '"device/device.hpp"', "plugins/device/device.hpp"),
        ("harness/support/text.cpp", '"../table/dates.hpp"', "harness/table/dates.hpp"),
        ("plugins/device/device.cpp", '"sim/fibre.hpp"', "plugins/sim/fibre.hpp"),
        ("plugins/host/memory.cpp", '"device/device.hpp"', "plugins/device/device.hpp"),
        ("plugins/sim/block.cpp", '"support/text.hpp"', "harness/support/text.hpp"),
        ("sdk/kernelgate/suite.hpp", "<support/text.hpp>", "harness/support/text.hpp"),
        ("shims/kernelgate/torch.hpp", '"harness/support/text.hpp"', "harness/support/text.hpp"),
        ("suites/scan.cpp", '"../harness/cases/case.hpp"', "harness/cases/case.hpp"),
    ]
    for file, spelling, _ in planted:
        append(tree / file, f"#include {spelling}")
    assert wrong_includes(tree) == [(file, included) for file, _, included in planted]


def test_a_cycle_between_modules_is_noticed(tree: Path) -> None:
    append(tree / "harness/table/CMakeLists.txt", "target_link_libraries(kg_table PUBLIC kg_gate)")
    with pytest.raises(CycleError):
        allowed_modules(tree)


def test_a_gate_that_prints_or_starts_a_process_is_noticed(tree: Path) -> None:
    append(tree / "harness/gate/judge.cpp", 'void show() { fmt::print("a case"); }')
    append(tree / "harness/gate/rule.hpp", '#include "results/commit.hpp"')
    assert effects_of_gate(tree) == ["harness/gate/judge.cpp", "harness/results/commit.cpp"]


def test_a_second_type_of_one_name_is_noticed(tree: Path) -> None:
    append(tree / "harness/gate/rule.cpp", "struct Stopwatch {};")
    assert repeated_type_names(tree) == {
        "Stopwatch": ["harness/gate/rule.cpp", "harness/support/progress.hpp"]
    }


def test_a_folder_that_the_page_leaves_out_is_noticed() -> None:
    files = ["README.md", "harness/job/job.cpp", "harness/new/new.cpp"]
    assert unnamed_folders(files, "`harness` holds `harness/job`.") == ["harness/new"]
