"""The manual's examples run, and its links lead somewhere."""

import importlib.util
import re

import pytest
from support import ROOT, local_ray, run_python

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("schema/*.md")])
SET_UP = {
    "pipelines.md": "from support.local_ray import start_ray; start_ray()",
}


def python_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S))


@pytest.mark.parametrize("page", list(filter(python_of, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    code, launcher = python_of(page), local_ray.ISOLATED if page.name == "pipelines.md" else []
    for module in re.findall(r"^import (\w+)", code, re.M):
        if not importlib.util.find_spec(module):
            pytest.skip(f"{module} is not installed")
    if launcher and not local_ray.can_isolate():
        pytest.skip("Ray needs a network namespace")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "\n".join([SET_UP.get(page.name, ""), code, "print('reached the end')"])
    assert "reached the end" in run_python(script, launcher=launcher)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
