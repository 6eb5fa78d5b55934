"""Prints how many test cases passed, failed and were skipped in the JUnit files given."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def main(paths: list[str]) -> None:
    counts = Counter(
        outcome(case) for path in paths for case in ElementTree.parse(path).iter("testcase")
    )
    print(counts["passed"], counts["failed"], counts["skipped"])


if __name__ == "__main__":
    main(sys.argv[1:])
