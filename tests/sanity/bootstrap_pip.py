"""Installs pip into one of ansible-test's empty environments, from the package index.

ansible-test would download a script for that from a host of its own, which a machine with only a package cache cannot
reach. It takes a script from its cache folder first, and run.sh puts this one there.
"""

import subprocess
import sys

pinned = [argument for argument in sys.argv[1:] if "==" in argument]
subprocess.run(["pip", "--python", sys.executable, "install", "--quiet", *pinned], check=True)
