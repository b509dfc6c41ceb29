"""The lookup that says how to fit a run to its share of the resolved inventory."""

from collections.abc import Mapping
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils.core.change import Data
from ..plugin_utils import slices
from ..plugin_utils.role_settings import plain


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: Mapping[str, Any] | None = None, **kwargs: Any) -> list[Data]:
        """Ansible never takes a lookup's result for a template, so a user's text stays text."""
        if not variables or "provision_fleet" not in variables:
            return []
        fleet, master = plain(self._templar.template([variables["provision_fleet"], variables["provision_master"]]))
        groups, own = plain(variables["groups"]), None
        if master in groups["all"]:
            all_its_variables = variables["hostvars"][master]
            names = [f"{role}_settings" for role in slices.FOR_NODES]
            own = {name: plain(all_its_variables[name]) for name in names if name in all_its_variables}
        chosen = set(groups.get(terms[0], [])) & set(variables["ansible_play_hosts_all"])
        return slices.additions(fleet, master, own, groups["all"], chosen)
