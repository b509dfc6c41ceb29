"""Runs ansible-lint with one `ansible-playbook --syntax-check` for all playbooks and roles.

On its own it starts Ansible once for each of them, which is most of its time. If the joint check fails, it does just
that, to name what is wrong.
"""

import json
import subprocess
import sys
import tempfile

from ansiblelint.__main__ import main
from ansiblelint.runner import Runner

_check_each = Runner._map_syntax_check_workers


def _check_together(runner, worker, files):
    playbooks = sorted(str(file.path) for file in files if file.kind == "playbook")
    imports = [{"ansible.builtin.import_role": {"name": str(file.path)}} for file in files if file.kind == "role"]
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as roles:
        json.dump([{"hosts": "localhost", "tasks": [task]} for task in imports], roles)
        roles.flush()
        command = ["ansible-playbook", "--syntax-check", *playbooks, roles.name]
        checked = subprocess.run(command, input="", capture_output=True, text=True, env=runner.app.runtime.environ)
    return _check_each(runner, worker, files) if checked.returncode else []


if __name__ == "__main__":
    Runner._map_syntax_check_workers = _check_together
    sys.exit(main(["ansible-lint", *sys.argv[1:]]))
