"""The recorded answers, on every CPU variant."""

import pytest
from support import cases

import tflite_parse as tp


@pytest.mark.parametrize(
    "case", [*cases.CASES, *cases.long_list_cases()], ids=lambda case: case["name"]
)
def test_case(cpu_variant, case):
    function = getattr(tp, case["function"])
    for strings in ("bytes", "arrow"):
        cases.assert_verdict(case, lambda: function(*cases.arguments(case), strings=strings))
