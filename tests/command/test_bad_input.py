"""A bad file of the user's is refused by name, before any node is contacted."""

import pytest

from tests.unit.bad_input import ALIAS_BOMB, CONFIG_MAP, TWO_OBJECTS

FILES = {
    "aliases": (ALIAS_BOMB.encode(), "aliases"),
    "20 MB": (CONFIG_MAP.encode() + b"#" * (20 << 20), "larger than"),
    "two objects": (TWO_OBJECTS.encode(), "line 5"),
    "GBK": (f"{CONFIG_MAP}# 注释\n".encode("gbk"), "line 5"),
}


@pytest.mark.parametrize("case", FILES)
@pytest.mark.parametrize(
    ("key", "value", "status", "id"),
    [
        ("EXTRA_MANIFESTS", "own", 1, "manifest-invalid"),
        ("ADDON_PATCHES", "own", 1, "manifest-invalid"),
        ("CALICO_MANIFEST", "own/mine.yaml", 1, "manifest-invalid"),
        ("EXTRA_SCHEDULERS", "own/mine.yaml", 2, "config-invalid"),
    ],
)
def test_every_key_refuses_a_bad_file(bare, case, key, value, status, id):
    content, cause = FILES[case]
    bare.write("own/mine.yaml", "").write_bytes(content)
    document = bare.set(**{key: value}).run("apply --yes").expect(status).document
    (finding,) = document["findings"]
    assert (finding["id"], document["nodes"]) == (id, [])
    assert "mine.yaml" in finding["message"] and cause in str(finding)


def test_a_bad_manifest_stops_no_command_that_does_without_it(built):
    built.write("own/mine.yaml", ALIAS_BOMB)
    built.set(EXTRA_MANIFESTS="own").run("status").expect(0)


def test_limit_takes_ranges(bare):
    bare.add("w3")
    bare.run("apply --limit m1,w[1,3]").expect(0)
    assert bare.api.names("Node") == ["m1", "w1", "w3"]
    assert bare.run("apply --limit w[3-1]").expect(2).errors() == [("", "usage")]


def small(run):
    return [(one["node"], one["severity"]) for one in run.document["findings"] if one["id"] == "pod-cidr-too-small"]


def test_no_cluster_is_founded_on_too_small_a_pod_range(bare):
    bare.write(".provision/clusters/another/inventory.yml", "")
    run = bare.set(POD_CIDR="10.244.0.0/23").run("apply --yes").expect(1)
    assert (small(run), run.effects) == ([(None, "error")], [])
    assert "env.conf (line " in str(run.document["findings"])


def test_a_running_cluster_grows_until_calico_runs_out_of_blocks(bare):
    assert small(bare.set(POD_CIDR="10.244.0.0/24", WORKERS="").run("apply").expect(0)) == []
    assert small(bare.set(WORKERS="198.51.100.[21-22]").run("apply").expect(0)) == [(None, "warning")]
    bare.add("w3")
    bare.add("w4")
    assert small(bare.run("apply").expect(1)) == [("w3", "error"), ("w4", "error")]
    bare.unset("POD_CIDR").set(WORKERS="198.51.100.[21-22]").run("status").expect(0)
