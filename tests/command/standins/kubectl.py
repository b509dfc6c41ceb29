"""A stand-in for kubectl, on the simulated API of the node's own cluster."""

import json

from provision.cluster.plugins.module_utils.kube.kubeconfigs import KUBELET
from tests.command.standins import admission, api_paths, kubelet, not_simulated, trials
from tests.command.standins.api import Refusal, name_of
from tests.command.standins.programs import Exit, options, program

_ADVICE = """Please review the fields above--they currently have other managers. Here
are the ways you can resolve this warning:
* If you intend to manage all of these fields, please re-run the apply
  command with the `--force-conflicts` flag."""


def _complaint(refusal):
    match refusal.reason:
        case "NoMatch":
            return f'error: resource mapping not found for "STDIN": {refusal}\nensure CRDs are installed first'
        case "Conflict":
            return f"error: {refusal}\n{_ADVICE}"
        case "Modified":
            return f"Error from server (Conflict): {refusal}: the object has been modified"
    return f"Error from server ({refusal.reason}): {refusal}"


class _Call:
    """One command line. Each public method is a verb."""

    def __init__(self, cluster, given, words, stdin):
        self._cluster, self._given, self._words, self._stdin = cluster, given, words, stdin

    def _kind(self, word):
        known = {kind: about for served in self._cluster.kinds().values() for kind, about in served.items()}
        word = {"crd": "customresourcedefinition"}.get(word, word.lower())
        kind = next((kind for kind in known if word in (kind.lower(), known[kind]["name"])), None)
        return (kind, known[kind]["namespaced"]) if kind else not_simulated(f"kubectl's resource {word}")

    def _references(self, words):
        """The kinds and names of `KIND/NAME...`, `KIND NAME...`, or `KIND,KIND` with any selector."""
        namespace, found = self._given.get("namespace", "default"), []
        if len(words) == 1 and "/" not in words[0]:
            for kind, _ in map(self._kind, words[0].split(",")):
                items = api_paths.select(self._cluster, kind, namespace, self._given.get("selector", ""))
                found += [(kind, name_of(item)) for item in items]
            return found
        for word, name in (
            [word.split("/") for word in words] if "/" in words[0] else [(words[0], one) for one in words[1:]]
        ):
            kind, namespaced = self._kind(word)
            found.append((kind, f"{namespace}/{name}" if namespaced else name))
        return found

    def _documents(self):
        return [json.loads(line) for line in self._stdin.splitlines() if line.strip()]

    def _each(self, subjects, act):
        """kubectl goes on after a failure, and prints the results of the others."""
        results, complaints = [], []
        for subject in subjects:
            try:
                results.append(act(subject))
            except Refusal as refusal:
                if not (refusal.reason == "NotFound" and "ignore-not-found" in self._given):
                    complaints.append(_complaint(refusal))
        printed = self._printed(results, len(subjects)) if self._given.get("output") == "json" and results else ""
        if complaints:
            raise Exit("\n".join(complaints), printed=printed)
        return printed

    def _printed(self, items, asked):
        if self._given.get("show-managed-fields", "false") == "false":
            for item in items:
                item["metadata"].pop("managedFields", None)
        return json.dumps(items[0] if asked == 1 else {"kind": "List", "items": items})

    def _on_each_object(self, act):
        if "filename" in self._given:
            return self._each(self._documents(), lambda item: act(item["kind"], name_of(self._cluster.placed(item))))
        return self._each(self._references(self._words), lambda reference: act(*reference))

    def get(self):
        if "raw" in self._given:
            answer = api_paths.get(self._cluster, self._given["raw"] or self._words[0])
            return answer if isinstance(answer, str) else json.dumps(answer)
        return self._on_each_object(self._cluster.existing)

    def delete(self):
        return self._on_each_object(self._cluster.delete)

    def apply(self):
        if "server-side" not in self._given:
            not_simulated("kubectl apply on the client's side")
        how = (self._given.get("field-manager", "kubectl"), "force-conflicts" in self._given, "dry-run" in self._given)
        return self._each(self._documents(), lambda item: self._cluster.apply(item, *how))

    def create(self):
        if "subjectaccessreviews" in "".join(self._words):
            return json.dumps({"status": {"allowed": True}})
        if self._given.get("raw"):
            return admission.post(self._cluster, self._given["raw"], json.loads(self._stdin))
        if "dry-run" in self._given:
            has_hami = "kube-system/hami-scheduler" in self._cluster.stored("Deployment")
            return "hami-scheduler" if has_hami else "default-scheduler"
        return self._each(self._documents(), self._cluster.create)

    def replace(self):
        def replace(item):
            live, given = self._cluster.get(item["kind"], name_of(item)), item["metadata"].get("resourceVersion")
            if live and given not in (None, live["metadata"]["resourceVersion"]):
                raise Exit("Error from server (Conflict): the object has been modified")
            return self._cluster.update(item, "kubectl-replace")

        return self._each(self._documents(), replace)

    def patch(self):
        if self._given.get("type") != "merge":
            not_simulated("a patch that is no merge patch")
        patch = json.loads(self._stdin if "patch-file" in self._given else self._given["patch"] or self._words.pop())
        return self._on_each_object(lambda kind, name: self._cluster.patch(kind, name, patch))

    def annotate(self):
        _, name, *pairs = self._words
        annotations = dict(pair.split("=", 1) for pair in pairs)
        self._cluster.patch("Node", name, {"metadata": {"annotations": annotations}}, "kubectl-annotate")

    def rollout(self):
        if self._words.pop(0) != "restart":
            not_simulated("any rollout but a restart")
        note = {"annotations": {"kubectl.kubernetes.io/restartedAt": str(self._cluster.serial())}}
        patch = {"spec": {"template": {"metadata": note}}}
        return self._on_each_object(lambda kind, name: self._cluster.patch(kind, name, patch, "kubectl-rollout"))

    def wait(self):
        def check(kind, name):
            if kind == "Job" and name in self._cluster.failing_jobs:
                raise Exit(f"error: timed out waiting for the condition on jobs/{name}")
            return self._cluster.existing(kind, name)

        return self._on_each_object(check)

    def drain(self):
        for _, node in self._references(self._words):
            self._cluster.patch("Node", node, {"spec": {"unschedulable": True}})
            pods = api_paths.select(self._cluster, "Pod", fields=f"spec.nodeName={node}")
            owners = {name_of(pod): [one["kind"] for one in pod["metadata"].get("ownerReferences", [])] for pod in pods}
            moving = [pod for pod in pods if owners[name_of(pod)] != ["DaemonSet"]]
            if "force" not in self._given and not all(owners.values()):
                raise Exit("error: cannot delete Pods that declare no controller (use --force to override)")
            has_data = any("emptyDir" in volume for pod in moving for volume in pod["spec"].get("volumes") or [])
            if has_data and "delete-emptydir-data" not in self._given:
                raise Exit("error: cannot delete Pods with local storage (use --delete-emptydir-data to override)")
            for pod in moving:
                self._cluster.evict(name_of(pod))
            ends_pods = any(one.node_name == node and kubelet.is_alive(one) for one in self._cluster.members)
            if moving and not (ends_pods or "skip-wait-for-delete-timeout" in self._given):
                raise Exit(f'error when waiting for pod "{name_of(moving[0])}" to terminate: context deadline exceeded')

    def logs(self):
        return trials.stream(self._words[0])

    exec = logs


def _check_kubelets_rights(node, verb, words):
    own = (f"/api/v1/nodes/{node.node_name}", f"node/{node.node_name}", "/readyz", "/version")
    own += (f"/api/v1/pods?fieldSelector=spec.nodeName={node.node_name}",)
    own += (f"/api/v1/nodes?fieldSelector=metadata.name={node.node_name}",)
    targets = [word.partition("&")[0] for word in words if word.startswith(("/", "node/"))]
    is_own = (bool(targets) and set(targets) <= set(own)) or words[:2] == ["node", node.node_name]
    if not (
        (is_own and verb in ("get", "patch", "annotate")) or (verb == "get" and "/kubeadm-config" in "".join(words))
    ):
        raise Refusal("Forbidden", f'User "system:node:{node.node_name}" cannot {verb} {" ".join(words[:2])}')


@program("kubectl")
def _kubectl(node, arguments, stdin):
    (given, (verb, *words)), cluster = options(arguments), node.cluster
    is_own_server_down = "server" in given and not node.runs_pod("kube-apiserver")
    if given["kubeconfig"] not in node.disk or not (cluster and cluster.answers) or is_own_server_down:
        raise Exit("The connection to the server was refused - did you specify the right host or port?")
    if not hasattr(_Call, verb):
        not_simulated(f"kubectl {verb}")
    try:
        if any(text in " ".join([verb, *words]) for text in cluster.failing):
            raise Refusal("InternalError", "etcdserver: request timed out")
        if given["kubeconfig"] == KUBELET:
            _check_kubelets_rights(node, verb, words)
        return getattr(_Call(cluster, given, words, stdin), verb)()
    except Refusal as refusal:
        raise Exit(_complaint(refusal)) from refusal
    finally:
        if verb != "get" and "dry-run" not in given:
            admission.count_quotas(cluster)
            node.world.settle()
