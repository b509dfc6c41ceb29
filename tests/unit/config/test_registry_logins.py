import pytest

from provision.cluster.plugins.module_utils.core import logins

FLEET = "MASTERS=a=198.51.100.11\n"


@pytest.mark.parametrize(
    ("written", "password"),
    [("hunter2", "hunter2"), ('hunter2@:/#$"', 'hunter2@:/#$"'), ("hunter2%2C%20%25", "hunter2, %")],
)
def test_a_password_arrives_whole_and_is_not_shown(site, written, password):
    config = site.load(f"{FLEET}REGISTRY_LOGINS='robot$ci:{written}@registry.example.com:5000, me:x@docker.io'")
    assert {host: logins.parts(url) for host, url in config.registry_logins.items()} == {
        "registry.example.com:5000": ("robot$ci", password),
        "docker.io": ("me", "x"),
    }
    assert "hunter2" not in repr(config)


def test_a_node_may_have_its_own(site):
    site.write("host_vars/a.yml", "REGISTRY_LOGINS: ['me:hunter2@registry.example.com']")
    config = site.load(FLEET)
    assert (config.registry_logins, list(config.for_node("a").registry_logins)) == ({}, ["registry.example.com"])
    assert "hunter2" not in repr(config) + repr(config.for_node("a"))


@pytest.mark.parametrize(
    "text",
    [
        "hunter2",
        "me:hunter2",
        "hunter2@example.com",
        "https://me:hunter2@example.com",
        "me:hunter2@example.com/path",
        "me:hunter2,x@example.com",
        "me:x hunter2@example.com",
        "me:x@example.com:hunter2",
    ],
)
def test_a_mistake_does_not_repeat_the_password(site, text):
    shown = repr(site.mistakes(f"{FLEET}REGISTRY_LOGINS='{text}'"))
    assert "line 2: REGISTRY_LOGINS entry" in shown and "hunter2" not in shown
