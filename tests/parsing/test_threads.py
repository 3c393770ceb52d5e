"""The default and the largest number of threads."""

import math

import pytest

from tflite_parse.parsing import threads

V1 = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}
CGROUPS = {
    "none": ("", {}, math.inf),
    "v2 unlimited": ("0::/\n", {"cpu.max": "max 100000\n"}, math.inf),
    "v2 container": ("0::/\n", {"cpu.max": "150000 100000\n"}, 1.5),
    "v2 parent is stricter": (
        "0::/pods/one\n",
        {"pods/one/cpu.max": "400000 100000\n", "pods/cpu.max": "50000 100000\n"},
        0.5,
    ),
    "v1 unlimited": ("3:cpu,cpuacct:/\n", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, math.inf),
    "v1 container, which sees its group as the root": (
        "5:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n",
        V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "200000\n"},
        2,
    ),
}


@pytest.mark.parametrize(("groups", "files", "cores"), CGROUPS.values(), ids=CGROUPS)
def test_cpu_quota(tmp_path, groups, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert threads.cpu_quota(tmp_path) == cores


@pytest.mark.parametrize(("quota", "expected"), [(0.2, 1), (2.5, 3), (math.inf, 8)])
def test_default_follows_the_quota(monkeypatch, quota, expected):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(threads, "cpu_quota", lambda: quota)
    assert threads.thread_count(None) == expected


def test_a_given_count_is_checked_and_capped():
    assert [threads.thread_count(n) for n in (1, 12, 10**30)] == [1, 12, 16]
    with pytest.raises(ValueError, match="at least 1"):
        threads.thread_count(0)
