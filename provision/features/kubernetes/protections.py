"""Whether the API servers encrypt Secrets and keep an audit log, and which stage of encryption is safe now."""

import re
from dataclasses import dataclass

from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.kubeadm import api_protections, api_server, audit, encryption
from provision.cluster.plugins.module_utils.kubeadm.api_protections import AUDIT, ENCRYPTION, Values
from provision.config.kubeadm_patches import patch_texts
from provision.features import hardening
from provision.model.desired import Node
from provision.model.snapshot import Snapshot

_COMMENT = re.compile(r"(?m)(^|\s)#.*")


def api_server_patches(masters: list[Node]) -> dict[str, str]:
    """Return the files of KUBEADM_PATCHES that edit the API server."""
    folders = [node.config.kubeadm_patches for node in masters if node.config.kubeadm_patches]
    texts = {name: text for folder in folders for name, text in patch_texts(folder).items()}
    return {name: text for name, text in texts.items() if name.startswith("kube-apiserver")}


@dataclass(frozen=True)
class Servers:
    """The API servers of a cluster, as far as this run sees them."""

    #: What `api_server.observe` found on each master that has a control plane.
    states: dict[str, api_server.State]
    #: The masters that the cluster or env.conf knows, and that this run did not see.
    unseen: list[str]
    #: The protections that the site's patches take care of.
    patched: list[str]

    @classmethod
    def of(cls, fleet: Snapshot, masters: list[Node]) -> "Servers":
        states = {node.name: node.parts["api_server"] for node in masters if node.parts["membership"]["static_pods"]}
        listed = [name for name, node in fleet.api.get("nodes", {}).items() if CONTROL_PLANE in node["labels"]]
        unseen = [name for name in listed if name not in states]
        unseen = unseen or [target.alias for target in fleet.unseen if target.role == "master"]
        if states and "nodes" not in fleet.api:
            unseen = unseen or ["the API server"]
        text = _COMMENT.sub("", "\n".join(api_server_patches(masters).values()))
        signs = {ENCRYPTION: rf"{encryption.FLAG}(?![-\w]|={encryption.CONFIG})", AUDIT: "audit-(policy-file|log-path)"}
        patched = [name for name, sign in signs.items() if re.search(sign, text)]
        return cls(states, unseen, patched)

    def _flags(self) -> list[Values]:
        """Return the flags of each server, and those that kubeadm has stored."""
        states = self.states.values()
        return [flags or {} for state in states for flags in (state["protections"], state["stored_protections"])]

    def is_the_sites(self, protection: str) -> bool:
        test = api_protections.has_their_audit if protection == AUDIT else api_protections.has_their_encryption
        return protection in self.patched or any(map(test, self._flags()))

    def has_begun(self, protection: str) -> bool:
        """Whether some master has ours, so that the others follow whatever env.conf says."""
        if protection == AUDIT:
            return any(flags.get("audit-policy-file") == audit.POLICY for flags in self._flags())
        return any(state["keys"] for state in self.states.values()) or self.writes_encrypted()

    def writes_encrypted(self) -> bool:
        """Whether Secrets may be stored with the key by now. Only the last stage leaves a key file alone."""
        has_ended = any(
            state["keys"] and not state["reading_keys"] and encryption.FLAG not in state["protections"]
            for state in self.states.values()
        )
        return has_ended or any(flags.get(encryption.FLAG) == encryption.CONFIG for flags in self._flags())

    def have_one_key(self) -> bool:
        return len({state["keys"] for state in self.states.values() if state["keys"]}) <= 1

    def _all_run_with(self, *configs: str) -> bool:
        return not self.unseen and all(
            state["protections"].get(encryption.FLAG) in configs and state["keys"] and not state["unfinished"]
            for state in self.states.values()
        )

    def stage(self) -> str:
        """Return the furthest stage of encryption at which every server can read what any other writes."""
        if self.have_one_key() and self._all_run_with(encryption.CONFIG):
            return encryption.REWRITE
        all_can_read = self.have_one_key() and self._all_run_with(encryption.READING_CONFIG, encryption.CONFIG)
        return encryption.WRITE if all_can_read or self.writes_encrypted() else encryption.READ


def chosen(servers: Servers, masters: list[Node]) -> list[str]:
    """Return the protections that provision gives this cluster."""
    is_wanted = all(hardening.is_wanted(node.config, [node.seen]) for node in masters)
    left_to_us = [name for name in api_protections.ALL if not servers.is_the_sites(name)]
    return [name for name in left_to_us if is_wanted or servers.has_begun(name)]
