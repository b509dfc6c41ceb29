"""`apply` is cut short at three points, one on each bare node. One rerun must then give a cluster that works."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import nodes
from tests.cluster.interruptions import rounds
from tests.support import finish, lab, on, provision, start


@pytest.fixture
def bare():
    lab("up")
    yield
    lab("down")


def interrupt(points):
    driver = start("apply")

    def see_to(point, earlier=()):
        point.await_it()
        for future in earlier:
            future.result()
        point.strike(driver)

    with ThreadPoolExecutor(len(points)) as pool:
        first = [pool.submit(see_to, point) for point in points[:-1]]
        pool.submit(see_to, points[-1], first if points[-1].comes_last else ()).result()
        for future in first:
            future.result()
    if points[-1].way == "driver":
        driver.communicate()
    else:
        finish(driver).expect(1)


@pytest.mark.parametrize("points", rounds(), ids=[f"round{number + 1}" for number in range(len(rounds()))])
def test_one_rerun_finishes_the_job(bare, points):
    interrupt(points)
    for point in points:
        nodes.link(point.node, connected=True)
    nodes.power_on(*(point.node for point in points if point.way == "power"))
    store = on("m1", "stat -c '%i %W' /var/lib/etcd/member/snap/db 2>/dev/null || true")

    provision("apply").expect(0)
    provision("verify").expect(0)
    assert store in ("", on("m1", "stat -c '%i %W' /var/lib/etcd/member/snap/db")), "etcd's data was discarded"
    assert [on(point.node, "dpkg --audit") for point in points] == ["", "", ""]
