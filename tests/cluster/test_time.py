"""Real chrony on nodes that nothing keeps in time: the master serves, and a worker that is far off is stepped."""

import time

from tests.support import eventually, lab, on, provision

HELD = 3
UNSYNCHRONISE = "lab-clock unsynchronised"


def seconds_behind(node):
    return time.time() - float(on(node, "date +%s"))


def test_a_worker_with_a_wrong_clock_joins_once_it_may_be_stepped():
    lab("up", "--workers", "cpu")
    # As most servers come: with a timesyncd that reaches no server. Stopped, it is not waited for.
    on("m1", "apt-get update; apt-get install --yes systemd-timesyncd; systemctl stop systemd-timesyncd")
    on("m1", UNSYNCHRONISE)
    on("w1", f"date --set '+20 minutes'; {UNSYNCHRONISE}")

    held = provision("apply --yes").expect(HELD).document["changes"]
    assert [change["node"] for change in held if "clock-step" in change["consent"]] == ["w1"]
    assert seconds_behind("w1") < -1100

    provision("apply --allow clock-step").expect(0)
    assert abs(seconds_behind("w1")) < 10
    assert on("w1", "chronyc -n -c tracking").split(",")[1] == "198.51.100.11"
    assert provision("apply").expect(0).changes() == []

    on("w1", "systemctl stop provision-chrony; rm /etc/chrony/provision.conf")
    provision("apply").expect(0)
    eventually(lambda: "198.51.100.11" in on("w1", "chronyc -n -c tracking"), 60)

    provision("reset --yes").expect(0)
    for node in ("m1", "w1"):
        assert on(node, "pgrep chronyd || true; systemctl is-enabled chrony || true") == "disabled"
        assert on(node, "grep -rl provision /etc/chrony /etc/systemd/system || true") == ""
