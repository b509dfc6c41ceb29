"""A fleet of any size, in which a few simulated workers answer for many copies of themselves.

Each look and each play runs on the simulated nodes with the very settings that the driver has sent. A copy then says
all that its model has said, under its own name and address, and the masters tell of its Node as of the model's.
"""

import hashlib
import json
import re
from types import SimpleNamespace

from provision.config import NodeEntry
from tests.command.fleet import NETWORK, Fleet
from tests.command.standins.runner import Runner

KINDS = ("cpu", "nvidia", "a2")
_PER_RACK = 250


def _identity(name, address):
    """What tells a machine from others: its name, its address, its network, its machine id and its MAC."""
    *network, rack, place = address.split(".")
    mac = f"02:00:00:00:{1 if address.startswith(NETWORK) else int(rack) + 2:02x}:{int(place):02x}"
    return name, address, ".".join([*network, rack, "0/24"]), hashlib.sha256(address.encode()).hexdigest()[:32], mac


class _Model:
    def __init__(self, node):
        self.identity, self.copies = _identity(node.name, node.address), []
        self._pattern = re.compile(rf"\b({'|'.join(map(re.escape, self.identity))})\b")

    def as_each_copy(self, value):
        """Yield some JSON as each copy would have it, with that copy's name and address."""
        pieces = self._pattern.split(json.dumps(value))
        places = [self.identity.index(piece) for piece in pieces[1::2]]
        for copy in self.copies:
            pieces[1::2] = [copy[place] for place in places]
            yield copy[:2], "".join(pieces)


class Crowd:
    """`count` nodes. The workers are of each of `KINDS` in turn, and the copies fill one /24 after another."""

    def __init__(self, folder, count, masters=3):
        self.fleet, self.count = Fleet(folder, masters, KINDS), count
        models = [_Model(node) for node in self.fleet.nodes[masters:]]
        addresses = [model.identity[1] for model in models]
        for number in range(count - masters - len(models)):
            addresses.append(f"198.18.{number // _PER_RACK}.{number % _PER_RACK + 2}")
            models[number % len(models)].copies.append(_identity(f"w{len(addresses)}", addresses[-1]))
        self.fleet.set(WORKERS=",".join(addresses))
        #: By their names and by their addresses.
        self._models = {word: model for model in models for word in model.identity[:2]}
        self._copies = {word for model in models for copy in model.copies for word in copy[:2]}

    def _without_copies(self, value):
        if isinstance(value, dict):
            return {key: self._without_copies(item) for key, item in value.items() if key not in self._copies}
        if isinstance(value, list):
            return [
                self._without_copies(item) for item in value if not (isinstance(item, str) and item in self._copies)
            ]
        return value

    def _with_copies(self, value):
        """Repeat for each copy what is told of a model: under its name, or in a list of Nodes, pods or changes."""
        if isinstance(value, dict):
            grown = {key: self._with_copies(item) for key, item in value.items()}
            for name in sorted(value.keys() & self._models.keys()):
                grown |= {copy[0]: json.loads(text) for copy, text in self._models[name].as_each_copy(value[name])}
            return grown
        if not isinstance(value, list):
            return value
        grown = [self._with_copies(item) for item in value]
        for item in value:
            name = isinstance(item, dict) and str(
                item.get("node") or item.get("target") or item.get("key")
            ).removeprefix("node/")
            if name in self._models:
                grown += [json.loads(text) for _, text in self._models[name].as_each_copy(item)]
        return grown

    def look(self, look, requests):
        """Have some nodes take a look, given each one's request. Return each event's fields as JSON, in order."""
        events = []
        simulated = {
            host: (SimpleNamespace(entry=NodeEntry(host=host)), request)
            for host, request in self._without_copies(requests).items()
        }
        Runner(self.fleet.world).look(look, simulated, "", events.append)
        return self._as_all_would_say(events, set(requests))

    def play(self, playbook, hosts, secrets, check):
        """Run a playbook on the hosts of an inventory. Return the same as `look`."""
        events, groups = [], hosts["all"]["children"].values()
        Runner(self.fleet.world).play_inventory(playbook, self._without_copies(hosts), secrets, events.append, check)
        return self._as_all_would_say(events, {name for group in groups for name in group["hosts"]})

    def _as_all_would_say(self, events, asked):
        for event in events:
            if model := self._models.get(event.host):
                yield json.dumps(vars(event))
                yield from (text for copy, text in model.as_each_copy(vars(event)) if not asked.isdisjoint(copy))
            else:
                yield json.dumps(self._with_copies(vars(event)))
