import pytest

from tinykernels._engine.runtime import cpus

V1 = "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "150000 100000"}, 2),
        ("0::/\n", {"cpu.max": "20000 100000"}, 1),
        ("0::/\n", {"cpu.max": "max 100000"}, None),
        ("0::/pod/job\n", {"pod/cpu.max": "300000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ("0::/pod/job\n", {"pod/cpu.max": "800000 100000", "pod/job/cpu.max": "4000 1000"}, 4),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": "500", "cpu,cpuacct/cpu.cfs_period_us": "100"}, 5),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "100"}, None),
        ("", {}, None),
    ],
)
def test_a_quota_is_read_from_either_kind_of_control_group(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cpus.quota(tmp_path) == expected


def test_the_quota_bounds_the_threads(monkeypatch):
    monkeypatch.setattr(cpus, "quota", lambda: 1)
    assert cpus.usable_cpus() == 1
