"""Prints "PASSED FAILED", in test cases, for the run that wrote a --build_event_json_file.

The events name each test.xml, so files left by earlier runs are never counted.
"""

import json
import pathlib
import sys
import urllib.parse
from typing import Any
from xml.etree import ElementTree


def read_cases(result: dict[str, Any]) -> list[ElementTree.Element]:
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            path = urllib.parse.unquote(urllib.parse.urlparse(output["uri"]).path)
            try:
                return list(ElementTree.parse(path).iter("testcase"))
            except (OSError, ElementTree.ParseError):
                break
    return []


def count_cases(result: dict[str, Any]) -> tuple[int, int]:
    passed = failed = 0
    for case in read_cases(result):
        if case.find("failure") is not None or case.find("error") is not None:
            failed += 1
        elif case.find("skipped") is None and case.get("status") != "notrun":
            passed += 1
    # A crash, a timeout or a leak found at exit fails the run without failing any case.
    if result.get("status") != "PASSED":
        failed = max(failed, 1)
    return passed, failed


def failed_to_build(event: dict[str, Any]) -> bool:
    if "completed" in event:
        return not event["completed"].get("success")
    return bool(event.get("aborted", {}).get("reason") in ("ANALYSIS_FAILURE", "LOADING_FAILURE"))


def main() -> None:
    events = [json.loads(line) for line in pathlib.Path(sys.argv[1]).read_text().splitlines()]
    counts = [count_cases(event["testResult"]) for event in events if "testResult" in event]
    unbuilt = sum(failed_to_build(event) for event in events if "targetCompleted" in event["id"])
    print(sum(passed for passed, _ in counts), unbuilt + sum(failed for _, failed in counts))


if __name__ == "__main__":
    main()
