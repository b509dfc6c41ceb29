"""The type of a snapshot names the parts that its observers give."""

from collections import defaultdict

from provision import features
from provision.cluster.plugins.module_utils.inspection import look, snapshot

#: What `take` adds once the first observers have ended.
LATER = {"adopted", "disks", "absent_mounts", "folders", "routes", "probes", "rehearsal", "gaps", "clock"}


def test_every_observer_has_its_parts_declared():
    request = defaultdict(lambda: defaultdict(list))
    observers = [*snapshot._observers(request), *snapshot._advisers(request)]
    observed = {part for observer in observers for part in look.parts_of(observer)}
    declared = {part for base in snapshot.Parts.__mro__ for part in vars(base).get("__annotations__", {})}
    # A concern that only its own declaration reads gets its type from there.
    typed_by_a_concern = {concern.part_name for concern in features.concerns()}
    assert declared <= observed | LATER <= declared | typed_by_a_concern
