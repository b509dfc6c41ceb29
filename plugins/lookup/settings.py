"""The lookup with which every role turns its variables into its module's `settings`."""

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
