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
