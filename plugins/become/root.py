DOCUMENTATION = """
name: root
short_description: Go through sudo, unless the login is root already
description: [OpenSSH's own settings may choose the user, and root's server may have no sudo.]
options:
  become_user: {description: Always root, default: root}
  become_pass: {description: Not used, required: false}
"""

from typing import Any

from ansible.plugins.become import BecomeBase


class BecomeModule(BecomeBase):  # type: ignore[misc]
    name = "provision.cluster.root"

    def build_become_command(self, cmd: str, shell: Any) -> str:
        super().build_become_command(cmd, shell)
        return cmd and f'$([ "$(id -u)" = 0 ] || echo sudo -H -n) {self._build_success_command(cmd, shell)}'
