"""The one reader of the user's YAML: what it refuses, with which line, and what it still takes."""

import json
import os
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from provision.cluster.plugins.plugin_utils.reading import user_files, user_yaml
from provision.cluster.plugins.plugin_utils.reading.user_files import MEGABYTE, BadFile, Budget
from tests.unit.bad_input import ALIAS_BOMB, MERGE_BOMB, TWO_OBJECTS

seeded = settings(derandomize=True, deadline=None, database=None)


def values(content, budget=None):
    content = content if isinstance(content, bytes) else content.encode()
    return [one.value for one in user_yaml.read(Path("a.yaml"), user_yaml.MANIFEST, budget, content).documents()]


def refused(call, *arguments):
    with pytest.raises(BadFile) as refusal:
        call(*arguments)
    return refusal.value


REFUSED = {
    "nested aliases": (ALIAS_BOMB, 6, "aliases"),
    "nested merges": (MERGE_BOMB, 6, "aliases"),
    "a long text, repeated": (f"a: &a {'x' * MEGABYTE}\nb: [{'*a,' * 20}]", 2, "expands to more than 16 MB"),
    "an alias in its anchor": ("a: 1\nb: &b {c: *b}", 2, "inside its own anchor"),
    "a merge of itself": ("a: &a\n  <<: *a", 2, "inside its own anchor"),
    "an alias of an earlier document": ("a: &a 1\n---\nb: *a", 3, "no anchor defines"),
    "a password with a star": ("a: *hunter2", 1, "no anchor defines"),
    "one anchor twice": ("a: &a 1\nb: &a 2", 2, "anchor twice"),
    "deep brackets": ("[" * 100_000, 1, "nest"),
    "deep lists": ("- " * 100_000, 1, "nest"),
    "deep JSON": ("[" * 101 + "]" * 101, 1, "deeply nested"),
    "deep through aliases": (f"a: &a {'[' * 60}{']' * 60}\nb: {'[' * 60}*a{']' * 60}", 2, "deeply nested"),
    "20 MB": ("a: " + "x" * 20 * MEGABYTE, 0, "larger than 16 MB"),
    "many values": ("[" + "{}," * 400_000 + "{}]", 1, "more than 300,000 values"),
    "many directives": ("%TAG !a! b\n" * 2000, 0, "directives"),
    "no --- between objects": (TWO_OBJECTS, 5, "put a line with ---"),
    "a key twice": ("a:\n  b: 1\n  c: 2\n  b: hunter2", 4, "'b' twice"),
    "a key twice, spelled in two ways": ("80: a\n'80': b", 2, "'80' twice"),
    "a key twice in JSON": ('{"a": 1,\n "a": 2}', 2, "'a' twice"),
    "two JSON objects": ('{"a": 1}\n{"a": 2}', 2, "exactly ---"),
    "one object twice": ("kind: A\nmetadata: {name: a}\n" * 2, 3, "put a line with ---"),
    "a separator of two dashes": ("a: 1\n--\na: 2", 2, "exactly ---"),
    "a GBK comment": ("a: 1\r\n# 中文注释\r\n".encode("gbk"), 2, "not UTF-8"),
    "a control character": ("中: 1\nb: \x1b[0m", 2, "control character"),
    "a tab": ("a:\n\tb: hunter2", 2, "has a tab"),
    "an unclosed quote": ("a: 1\nb: 'hunter2\nc: 2\n", 2, "close every quote"),
    "a full-width colon": ("a: 1\nb：2\nc: 3", 2, "full-width"),
    "a pasted space after a key": ("# a\na:\u00a01\nb: 2", 2, "unusual space"),
    "a missing comma in JSON": ('{\n"a": 1,\n"b": "2"\n"c": 3\n}', 4, "expected ','"),
    "an unclosed bracket": ("a: [1, 2\nb: 3\nc: 4", 1, "expected ','"),
    "a code fence": ("```yaml\na: 1\n```", 1, "code fence"),
    "a comment of JavaScript's": ('{\n// why\n"a": 1}', 2, "Start a comment with #"),
    "pasted indentation": ("a:\n\u00a0\u00a0b: 1", 2, "non-breaking"),
    "a template": ("a: 1\nb: {{ .Values.b }}", 2, "helm template"),
    "a conflict": ("a: 1\n<<<<<<< HEAD\nb: 2\n", 2, "conflict marker"),
    "a list as a key": ("a: 1\n[b]: 2", 2, "where a key belongs"),
    "a merge of text": ("a:\n  <<: b", 2, "not a mapping"),
    "a tag": ("a: !vault hunter2", 1, "tag"),
    "Python's tag": ("a: !!python/tuple [1]", 1, "tag"),
    "a long number": ("a: " + "9" * 5000, 1, "too large"),
    "a long hexadecimal number": ("a: 0x" + "f" * 50, 1, "too large"),
    "a long number in JSON": ('{"a":\n' + "9" * 50 + "}", 2, "too large"),
    "infinity": ("a: .inf", 1, "too large"),
    "no digits": ("a: 0x_", 1, "malformed"),
    "half a character": ('{"a": "\\ud800"}', 1, "not valid YAML"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused_with_the_cause_and_the_line(case):
    content, line, cause = REFUSED[case]
    bad = refused(values, content)
    assert cause in f"{bad.problem} {bad.fix}" and "hunter2" not in f"{bad} {bad.fix}"
    assert bad.line == line


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "a: &a {x: 1, y: 1}\nb: {y: 2, <<: [*a, {x: 3, z: 3}]}",
            {"a": {"x": 1, "y": 1}, "b": {"x": 1, "y": 2, "z": 3}},
        ),
        ("a: 1\nb: 2\na: 1", {"a": 1, "b": 2}),
        ("2026-01-02: 2026-13-45\n80: 1:30.5\ntrue: ~", {"2026-01-02": "2026-13-45", "80": "1:30.5", "true": None}),
        ("\ufeffa: |\r\n  x\r\n\ufeffb: 9223372036854775807\r\n", {"a": "x\n", "b": 2**63 - 1}),
        ('\ufeff{\n\t"a": "\\ud83d\\ude00",\n\t"b": 1e3\n}', {"a": "😀", "b": 1000}),
        ("# 注释\na: 值".encode("utf-16"), {"a": "值"}),
        (json.dumps({"a": "," * 400_000}), {"a": "," * 400_000}),
    ],
    ids=["merges", "a harmless repeat", "odd keys", "Windows", "JSON", "UTF-16", "commas in text"],
)
def test_taken(content, expected):
    assert values(content) == [expected]


def test_editing_an_aliased_value_leaves_its_anchor_alone():
    (document,) = values("a: &a {x: []}\nb: *a")
    document["b"]["x"].append(1)
    assert document["a"] == {"x": []}


def test_six_megabytes_of_crds_are_taken():
    schema = "".join(f"  field{n}:\n    description: {'word ' * 40}\n    type: string\n" for n in range(2500))
    assert [len(one["properties"]) for one in values(f"---\nproperties:\n{schema}" * 10)] == [2500] * 10


@pytest.mark.parametrize("content", ["[1, 2, 3]", "- 1\n- 2\n- 3"])
@pytest.mark.parametrize("limit", [{"values": 5}, {"size": 15}])
def test_the_files_of_one_key_share_a_budget(content, limit):
    budget = Budget(**limit)
    assert values(content, budget) == [[1, 2, 3]]
    assert "in all" in refused(values, content, budget).problem


_scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text("a1 :#'\n中")
_trees = st.recursive(_scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text("ab1<"), inner), max_leaves=10)


@seeded
@given(_trees)
def test_what_pyyaml_writes_is_read_back(tree):
    assert values(yaml.safe_dump({"a": tree, "b": tree})) == [{"a": tree, "b": tree}]


_PIECES = [*"[]{},?'\"\n\t|a0", ": ", "- ", "&a ", "*a ", "<<", "---", "!!int ", "!!map ", "! "]


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from(_PIECES)))
def test_any_text_gives_json_or_a_refusal(pieces):
    try:
        found = values("".join(pieces))
    except BadFile as bad:
        assert bad.line and bad.fix
    else:
        assert json.loads(json.dumps(found, allow_nan=False)) == found


@pytest.mark.parametrize(("make", "cause"), [(os.mkfifo, "a pipe"), (os.mkdir, "a folder")])
def test_only_a_regular_file_is_opened(tmp_path, make, cause):
    make(tmp_path / "a.yaml")
    assert cause in refused(user_yaml.read, tmp_path / "a.yaml", user_yaml.MANIFEST).problem


def listed(folder, budget=None):
    return user_files.files_under([folder], (".yaml",), budget or Budget())


def test_a_loop_of_links_is_refused(tmp_path):
    for folder in range(12):
        (tmp_path / str(folder)).mkdir()
        for other in range(12):
            (tmp_path / f"{folder}/to{other}").symlink_to(f"../{other}")
    assert "loop of links" in refused(listed, tmp_path).problem


def test_a_folder_that_many_links_lead_to_is_read_once(tmp_path):
    for level in range(30):
        (tmp_path / str(level)).mkdir()
        for name in "ab" if level else "":
            (tmp_path / f"{level}/{name}").symlink_to(f"../{level - 1}")
    (tmp_path / "0/a.yaml").touch()
    assert [path.resolve() for path in listed(tmp_path / "29")] == [tmp_path / "0/a.yaml"]


def test_too_many_entries_and_too_many_levels_are_refused(tmp_path):
    (tmp_path / ("a/" * 40)).mkdir(parents=True)
    assert "32 folders deep" in refused(listed, tmp_path).problem
    assert "count of files" in refused(listed, tmp_path, Budget(entries=10)).problem
