DOCUMENTATION = """
name: root
short_description: Go through sudo, unless the login is root already
description:
  - OpenSSH's own settings may choose the user, and root's server may have no sudo.
author: [The provision contributors (!UNKNOWN)]
options:
  become_user: {description: Always root, default: root}
  become_pass:
    description: The password that sudo asks for
    required: false
    vars: [{name: ansible_become_password}]
"""

from typing import Any

from ansible.plugins.become import BecomeBase


class BecomeModule(BecomeBase):  # type: ignore[misc]
    name = "provision.cluster.root"
    fail = ("Sorry, try again.",)

    def build_become_command(self, cmd: str, shell: Any) -> str:
        super().build_become_command(cmd, shell)
        self.prompt = f"provision-password-{self._id}:" if self.get_option("become_pass") else ""
        asking = f"-S -p {self.prompt}" if self.prompt else "-n"
        return cmd and f'$([ "$(id -u)" = 0 ] || echo sudo -H {asking}) {self._build_success_command(cmd, shell)}'
