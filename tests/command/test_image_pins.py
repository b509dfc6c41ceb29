"""A bundle's images are pinned in containerd for as long as the node needs them."""

PINNED, RELEASED = "io.cri-containerd.pinned=pinned", "io.cri-containerd.pinned="


def converge(node, *names, bundle=True):
    settings = {"runtime": "containerd", "images": list(names), "registries": []}
    settings["bundled"] = {name: name for name in names if bundle}
    return [change["summary"] for change in node.run_module("images", settings=settings)["changes"]]


def test_pins_follow_the_bundle_and_go_with_a_reset(built):
    node = built.w1
    node.images["containerd"] += ["hub.example/old:1", "hub.example/new:1"]
    assert converge(node, "hub.example/old:1") == ["Pin the bundle's images"]
    assert converge(node, "hub.example/old:1") == []
    assert converge(node, "hub.example/new:1", bundle=False) == []
    converge(node, "hub.example/new:1")
    assert node.loaded["image labels"] == {"hub.example/old:1": RELEASED, "hub.example/new:1": PINNED}
    built.run("reset --yes").expect(0)
    assert node.loaded["image labels"]["hub.example/new:1"] == RELEASED
