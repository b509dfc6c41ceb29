"""Properties of the merges into the runtimes' real files, from text to text."""

import json

import tomlkit
from hypothesis import example, given, settings
from hypothesis import strategies as st

from provision.cluster.plugins.module_utils.runtime import docker_settings
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from tests.unit.node.states import bare, seeded

CRI = "io.containerd.grpc.v1.cri"
MIRRORS, REGISTRIES = ["https://a.example", "https://b.example"], ["a.example", "198.51.100.5:5000"]
NOTHING = {"mirrors": [], "insecure": []}


def some_of(items):
    return st.lists(st.sampled_from(items), unique=True)


def optional(**keys):
    return st.fixed_dictionaries({}, optional=keys)


wishes = st.fixed_dictionaries({"mirrors": some_of(MIRRORS), "insecure": some_of(REGISTRIES)})
runs = st.lists(wishes, min_size=1, max_size=3)
values = st.booleans() | st.integers(0, 9) | st.text('x "\\#=.[\n密', max_size=4)
theirs = st.dictionaries(st.sampled_from(["x-a", "x.b", "x c"]), values | st.lists(values, max_size=2), max_size=2)
daemon_jsons = optional(
    **{"x-theirs": theirs, "registry-mirrors": some_of(MIRRORS), "insecure-registries": some_of(REGISTRIES)},
    **{"exec-opts": some_of(["isolation=default", "native.cgroupdriver=systemd"])},
)
mirror_tables = optional(**{"docker.io": st.fixed_dictionaries({"endpoint": some_of(MIRRORS)}), "quay.io": theirs})
cri_tables = optional(
    theirs=theirs,
    containerd=optional(runtimes=optional(runc=optional(options=theirs))),
    registry=optional(mirrors=mirror_tables, theirs=theirs),
)
config_tomls = optional(debug=theirs, plugins=optional(**{CRI: cri_tables, "io.containerd.other.v1": theirs}))


def holds(whole, part):
    """Whether every key and list item of `part` is in `whole`."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return all(item in whole for item in part) if isinstance(part, list) else whole == part


def into_docker(state, wish):
    document, edits, record = docker_settings.merge(state, wish | {"data_root": ""})
    return state | {"text": json.dumps(document), "record": json.loads(json.dumps({"owned": record}))}, edits


def into_containerd(state, wish):
    edit = containerd_edit(state, wish | {"data_root": "", "pause_image": "pause:3"})
    assert "problem" not in edit
    texts = {**state["hosts"], state["path"]: state["text"]} | {
        path: one["text"] for path, one in edit["files"].items()
    }
    record = json.loads(json.dumps({"owned": edit["owned"]}))
    return state | {"text": texts.pop(state["path"]), "hosts": texts, "record": record}, edit["files"]


def check(merge, parse, first, runs):
    """Returns the state once every wish has left env.conf again."""
    state = first
    for wish in [*runs, NOTHING]:
        state, _ = merge(state, wish)
        assert not merge(state, wish)[1], "a second merge changed something"
        assert holds(parse(state["text"]), parse(first["text"])), "a foreign key is gone"
        written = f"{state['text']} {state.get('hosts')}"
        assert all(item in written for item in wish["mirrors"] + wish["insecure"])
    assert parse(state["text"]) == parse(merge(first, NOTHING)[0]["text"]), "not exactly ours was removed"
    return state


@seeded
@given(daemon_jsons, runs)
def test_merging_into_daemon_json(document, runs):
    last = check(into_docker, json.loads, bare("docker", text=json.dumps(document)), runs)
    assert {entry["path"][0] for entry in last["record"]["owned"]} <= {"exec-opts", "features"}


@settings(seeded, max_examples=25)
@given(config_tomls, runs)
@example({}, [NOTHING | {"mirrors": [url]} for url in MIRRORS])
def test_merging_into_config_toml(document, runs):
    first = bare("containerd", text=f"# Theirs.\n{tomlkit.dumps(document)}", version=[1, 7, 24])
    last = check(into_containerd, lambda text: tomlkit.parse(text).unwrap(), first, runs)
    assert "# Theirs.\n" in last["text"]
    assert not any(last["hosts"].values())
