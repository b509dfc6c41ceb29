from provision.cluster.plugins.module_utils import objects
from tests.unit.node.states import summaries


def item(kind, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", "namespace": "n"}, **fields}


def diff(wanted, live, listed=None):
    live = {objects.identity(one): one for one in live}
    predicted = {objects.identity(one): one for one in wanted if objects.identity(one) in live}
    listed = [item(one["kind"]) for one in wanted] if listed is None else listed
    return objects.diff({"live": live, "predicted": predicted, "listed": listed}, {"name": "addon", "objects": wanted})


def test_only_what_is_missing_is_created():
    (change,) = diff([item("Service"), item("Role")], [item("Role")])
    assert change.step == ("apply", ["Service n/a"])
    assert diff([item("Role")], [item("Role")]) == []


def test_only_an_update_that_restarts_pods_needs_consent():
    live = [item("Deployment", spec={"replicas": 1, "template": "old"})]
    (scaled,) = diff([item("Deployment", spec={"replicas": 2, "template": "old"})], live)
    (restarted,) = diff([item("Deployment", spec={"replicas": 1, "template": "new"})], live)
    assert (scaled.consent, restarted.consent) == ([], ["addon-restart"])
    assert '+  "replicas": 2,' in scaled.diff


def test_a_secret_shows_no_diff():
    assert [change.diff for change in diff([item("Secret", data="new")], [item("Secret", data="old")])] == [""]


def test_our_outdated_objects_are_pruned():
    changes = diff([], [], listed=[item("Role"), item("DaemonSet")])
    assert [(change.target, change.consent) for change in changes] == [
        ("Role n/a", []),
        ("DaemonSet n/a", ["addon-restart"]),
    ]


def test_what_holds_other_peoples_data_is_never_listed_for_pruning():
    kept = [item("Namespace"), item("CustomResourceDefinition"), item("PersistentVolumeClaim")]
    assert diff(kept, kept, listed=[]) == []
    assert summaries(diff([item("Role")], [item("Role")], listed=[])) == ["Record which objects are ours"]
