"""What a user puts on a cluster, for as long as a test needs it."""

import contextlib
import json

from tests.support import eventually, kubectl

BUSYBOX = "docker.io/library/busybox:1.36.1-musl"
OURS = {"test": "doctor"}


def item(version, kind, name, **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "labels": OURS}, **fields}


def pod(name, script, image=BUSYBOX, limits=None, env=None, **spec):
    container = {"name": "main", "image": image, "command": ["sh", "-c", script], "resources": {"limits": limits or {}}}
    container["env"] = [{"name": key, "value": value} for key, value in (env or {}).items()]
    return item("v1", "Pod", name, spec=spec | {"containers": [container], "terminationGracePeriodSeconds": 0})


def workload(kind, model):
    """A Deployment or DaemonSet of such pods."""
    name = model["metadata"]["name"]
    template = {"metadata": {"labels": OURS | {"app": name}}, "spec": model["spec"]}
    return item("apps/v1", kind, name, spec={"selector": {"matchLabels": {"app": name}}, "template": template})


def claim(name):
    size = {"requests": {"storage": "1Mi"}}
    spec = {"storageClassName": "local-path", "accessModes": ["ReadWriteOnce"], "resources": size}
    return item("v1", "PersistentVolumeClaim", name, spec=spec)


def submit(command, *items):
    return kubectl(f"{command} -f -", "\n".join(map(json.dumps, items)))


@contextlib.contextmanager
def created(*items):
    try:
        submit("create --validate=false", *items)
        yield
    finally:
        submit("delete --ignore-not-found --wait=false", *items)
        for name in [one["metadata"]["name"] for one in items if one["kind"] in ("Deployment", "DaemonSet")]:
            eventually(lambda name=name: not kubectl(f"get pods -A -l app={name} -o name"), 60)


def field(what, path):
    return kubectl(f"get {what} -o 'jsonpath={{{path}}}'")


def reach(what, path, text, seconds=150):
    """Wait until a field holds that text."""
    try:
        eventually(lambda: text in field(what, path), seconds)
    except AssertionError:
        raise AssertionError(f"{path} of {what} has no {text!r}:\n{kubectl(f'describe {what}')[-3000:]}") from None
