"""A toy module in the place of `access`. It waits for the file `founded`, and counts the calls that are under way."""

import time
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

if __name__ == "__main__":
    module = AnsibleModule({"folder": {}, "host": {}, "idle_seconds": {"type": "int"}})
    folder, deadline = Path(module.params["folder"]), time.monotonic() + module.params["idle_seconds"]
    call = folder / f"calling-{module.params['host']}"
    call.touch()
    while not (folder / "founded").exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    result = {} if (folder / "founded").exists() else {"unfounded": True}
    result["calls"] = len(list(folder.glob("calling-*")))
    call.unlink()
    module.exit_json(patience=module.params["idle_seconds"], **result)
