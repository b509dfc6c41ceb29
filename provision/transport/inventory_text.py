"""Writes an inventory as text in which no value is a template."""

from collections.abc import Mapping

import yaml


class _Dumper(yaml.SafeDumper):
    """Tags every string value !unsafe, so that Ansible never takes a user's text for a template."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def serialize_node(self, node: yaml.Node, parent: yaml.Node | None, index: object) -> None:
        is_key = isinstance(parent, yaml.MappingNode) and index is None
        # Under that tag Ansible would read "3" or "true" as another type. Such text holds no template.
        if node.tag == self.DEFAULT_SCALAR_TAG and not is_key and not self._looks_like_another_type(node.value):
            node.tag = "!unsafe"
        super().serialize_node(node, parent, index)

    def _looks_like_another_type(self, text: str) -> bool:
        """Tell whether YAML would read this text as a number, a boolean or the like if it had no quotes."""
        return any(pattern.match(text) for _, pattern in self.yaml_implicit_resolvers.get(text[:1], []))


def dump(inventory: Mapping[str, object]) -> str:
    """Write an inventory as YAML in which no value is a template."""
    return yaml.dump(inventory, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
