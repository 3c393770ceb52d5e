"""A check's result as JUnit XML, which cannot hold control characters, so they are escaped."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

from tflite_parse.errors import printable
from tflite_parse.harness.checking import OutputReport
from tflite_parse.records.atomic import replacing


def _write(path: Path, suite_name: str, cases: list[ElementTree.Element]) -> None:
    counts = {"tests": str(len(cases))}
    for kind in ("failure", "error"):
        counts[f"{kind}s"] = str(sum(case.find(kind) is not None for case in cases))
    root = ElementTree.Element("testsuites", counts)
    ElementTree.SubElement(root, "testsuite", counts, name=printable(suite_name)).extend(cases)
    with replacing(path) as file:
        file.write(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _case(suite_name: str, name: str) -> ElementTree.Element:
    return ElementTree.Element("testcase", classname=printable(suite_name), name=printable(name))


def write_results(path: Path, suite_name: str, reports: list[OutputReport]) -> None:
    """A test case for each output."""
    cases = [_case(suite_name, report.name) for report in reports]
    for case, report in zip(cases, reports, strict=True):
        if not report.passed:
            failure = ElementTree.SubElement(case, "failure", message=printable(report.summary()))
            failure.text = "\n".join(map(printable, report.worst))
    _write(path, suite_name, cases)


def write_error(path: Path, suite_name: str, message: str) -> None:
    """One test case, for a check that did not reach its end."""
    case = _case(suite_name, "check")
    ElementTree.SubElement(case, "error", message=printable(message))
    _write(path, suite_name, [case])


def withdraw(path: Path) -> None:
    """Marks an older report as unfinished. Any other file, which may be an input, is left."""
    if path.is_file():
        with path.open("rb") as file:
            is_report = file.read(1) == b"<" and b"testsuite" in file.read(256)
        if is_report:
            write_error(path, "tflite-parse", "the check did not finish")
