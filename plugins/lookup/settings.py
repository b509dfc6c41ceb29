"""The lookup with which every role turns its variables into its module's `settings`."""

DOCUMENTATION = """
name: settings
short_description: Gather a role's settings for its module
description:
  - Returns the variable C(ROLE_settings) if it is set, and otherwise the role's flat variables without their prefix.
  - Adds the text of the files that the role writes, rendered from the collection's templates.
  - Fails if a variable that has no default is not set.
author: [The provision contributors (!UNKNOWN)]
options:
  _terms: {description: The name of a role of this collection., type: list, elements: str, required: true}
"""

EXAMPLES = """
- name: Show what the docker role gives its module
  ansible.builtin.debug:
    msg: "{{ lookup('provision.cluster.settings', 'docker') }}"
"""

RETURN = """
_raw: {description: The settings of each role., type: list, elements: dict}
"""

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils.core.change import Data
from ..plugin_utils import role_settings, templates


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: Mapping[str, Any] | None = None, **kwargs: Any) -> list[Data]:
        """Ansible never takes a lookup's result for a template, so a user's text is not templated again."""

        def read(name: str) -> Any:
            return self._templar.template(variables[name]) if variables and name in variables else None

        try:
            return [templates.with_texts(role_settings.gather(role, read), role) for role in terms]
        except role_settings.Refusal as refusal:
            raise AnsibleLookupError(str(refusal)) from refusal
