"""Simulated nodes with an env.conf, on which a test runs commands."""

import pickle
import shlex
import shutil

from tests.command import running
from tests.command.world import World

NETWORK = "198.51.100"
#: The lab's sources.
SETTINGS = {
    "K8S_VERSION": "1.34.3",
    "IMAGE_REGISTRY": "registry.lab:5000",
    "INSECURE_REGISTRIES": "registry.lab:5000",
    "REGISTRY_MIRRORS": "http://registry.lab:5000",
    "PACKAGE_MIRROR": "https://files.lab/k8s/v{minor}",
    "ASCEND_ACCEPT_EULA": "yes",
}


class Fleet:
    """Its nodes are attributes: m1 is at .11, and w1 at .21. `workers` gives the kind of each, as in `lab up`."""

    def __init__(self, folder, masters=1, workers=("cpu", "cpu")):
        self.folder, self.world, self.settings = folder, World(), dict(SETTINGS)
        self.home.mkdir(parents=True)
        for number in range(1, masters + 1):
            self.add(f"m{number}")
        for number, kind in enumerate(workers, 1):
            self.add(f"w{number}", kind)

    def __getattr__(self, name):
        try:
            return vars(self)["world"].nodes[name]
        except KeyError:
            raise AttributeError(name) from None

    @property
    def home(self):
        return self.folder / "home"

    @property
    def nodes(self):
        return list(self.world.nodes.values())

    @property
    def api(self):
        """The cluster that was founded first."""
        self.world.settle()
        return next(iter(self.world.clusters.values()))

    def add(self, name, kind="cpu", driver=True):
        """A bare machine such as m2 or w3, which is also listed in env.conf."""
        key, base = ("MASTERS", 10) if name.startswith("m") else ("WORKERS", 20)
        node = self.world.add(name, f"{NETWORK}.{base + int(name[1:])}")
        if kind != "cpu":
            node.equip(kind, driver)
        self.settings[key] = ",".join(filter(None, [self.settings.get(key), node.address]))
        return node

    def add_other_cluster(self):
        """Build someone else's cluster from a folder of its own. Return its master x1 and its worker x2."""
        master, worker = self.world.add("x1", f"{NETWORK}.101"), self.world.add("x2", f"{NETWORK}.102")
        config = self.write_config("elsewhere/env.conf", MASTERS=master.address, WORKERS=worker.address)
        running.run(self.world, "apply", config, config.parent, {}, None, as_json=True).expect(0)
        return master, worker

    def set(self, **settings):
        self.settings |= settings
        return self

    def unset(self, *keys):
        for key in keys:
            self.settings.pop(key, None)
        return self

    def on_its_own(self, node):
        """Local mode: commands now run on this node."""
        self.world.here = node
        return self.unset("MASTERS", "WORKERS").set(HOST_IP=self.m1.address)

    def write(self, name, text):
        """Write a file beside env.conf, and return its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def write_config(self, name, more_lines="", **changes):
        """Write the settings to a file, with some changed. None leaves a key out."""
        settings = {key: value for key, value in (self.settings | changes).items() if value is not None}
        return self.write(name, "".join(f"{key}={shlex.quote(str(settings[key]))}\n" for key in settings) + more_lines)

    def host_vars(self, name, text):
        return self.write(f"host_vars/{name}.yml", text)

    def run(self, line, env=None, config=None, answers=None, json=True):
        """Run `provision LINE`, from a timer unless there are `answers` for a terminal's questions.

        env.conf is written anew from the settings, unless `config` names a file to use as it is.
        """
        path = self.folder / config if config else self.write_config("env.conf")
        return running.run(self.world, line, path, self.home, env or {}, answers, json)

    def after(self, line):
        """This fleet, once a command has ended well on it."""
        self.run(line).expect(0)
        return self

    def picture(self):
        return self.world.picture()

    def copy(self, folder):
        """An independent fleet in the same state, with its files in a new folder."""
        other = pickle.loads(pickle.dumps(self))
        shutil.copytree(self.folder, folder)
        other.folder = folder
        other.settings = {
            key: str(value).replace(str(self.folder), str(folder)) for key, value in self.settings.items()
        }
        return other
