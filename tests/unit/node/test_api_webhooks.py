"""Which handshakes `doctor` tries with the admission webhooks."""

from provision.cluster.plugins.module_utils.inspection import api_webhooks


def test_two_ports_of_one_service_are_tried_apart(monkeypatch):
    def handshake(hook, endpoint):
        return {"path": "refused"} if endpoint["name"] == "broken" else {}

    monkeypatch.setattr(api_webhooks, "_handshake", handshake)
    ports = {"broken": 443, "sound": 8443}
    hooks = [
        {"name": name, "service": "a/b", "port": port, "fails_closed": True, "authority": ""}
        for name, port in ports.items()
    ]
    service = {"key": "a/b", "selector": {}, "ports": [{"name": name, "port": port} for name, port in ports.items()]}
    ready = [{"address": "127.0.0.1", "name": name, "port": port} for name, port in ports.items()]
    examined = api_webhooks.examine(hooks, [service], [{"key": "a/b", "ready": ready}], on_master=True)
    assert {hook["name"]: hook.get("path") for hook in examined} == {"broken": "refused", "sound": None}
