"""Adds up JUnit files into one line, and exits 1 unless something passed and nothing failed."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    skipped = case.find("skipped")
    if skipped is not None:
        # CTest also writes <skipped> for a test whose program or files it could not find.
        could_not_start = case.get("status") == "notrun" and not skipped.get("message", "").startswith(
            "SKIP_"
        )
        return "failed" if could_not_start else "skipped"
    return "skipped" if case.get("status") == "disabled" else "passed"


def main(paths: list[str]) -> int:
    counts: Counter[str] = Counter()
    for path in paths:
        try:
            counts.update(outcome(case) for case in ElementTree.parse(path).iter("testcase"))
        except (OSError, ElementTree.ParseError) as error:
            print(f"{path}: the test runner left no readable results: {error}", file=sys.stderr)
            counts["failed"] += 1
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 0 if counts["passed"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
