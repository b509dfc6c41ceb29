from provision.cluster.plugins.module_utils.host import firewall
from tests.unit.node.states import bare

PODS, PEERS = "192.168.0.0/16", "198.51.100.0/24"
WANT = {"interface": "enp1s0", "peers": [PEERS], "pod_cidr": PODS, "public_ports": [6443], "ports": [179]}
UFW = [
    "allow 6443/tcp",
    f"allow from {PEERS} to any port 179 proto tcp",
    f"allow from {PODS}",
    f"route allow from {PODS}",
    f"route allow to {PODS}",
]


def test_no_firewall_needs_nothing():
    assert firewall.diff(bare("firewall"), WANT) == []


def test_ufw_gets_the_missing_rules_with_consent():
    (change,) = firewall.diff(bare("firewall", manager="ufw", rules=UFW[:1]), WANT)
    assert (change.step, change.consent) == ((UFW[1:], []), ["firewall"])
    assert firewall.diff(bare("firewall", manager="ufw", rules=UFW), WANT) == []


def test_only_our_own_outdated_rules_are_removed():
    state = bare("firewall", manager="ufw", rules=[*UFW, "allow 22/tcp", "allow 1/tcp"], record=["allow 1/tcp", "gone"])
    assert firewall.diff(state, WANT)[0].step == ([], ["allow 1/tcp"])


def test_firewalld_opens_the_zone_of_the_nodes_interface():
    state = bare("firewall", manager="firewalld", zones={"enp1s0": "work"}, zone="public")
    assert firewall.diff(state, WANT)[0].step[0] == [
        'work rich-rule=rule port port="6443" protocol="tcp" accept',
        f'work rich-rule=rule family="ipv4" source address="{PEERS}" port port="179" protocol="tcp" accept',
        f'work rich-rule=rule family="ipv4" source address="{PEERS}" protocol value="4" accept',
        f"trusted source={PODS}",
    ]
    assert firewall.diff(state | {"zones": {}}, WANT)[0].step[0][0].startswith("public ")


def test_zones_are_parsed():
    listing = (
        'public (active)\n  interfaces: a b\n  sources: \n  rich rules: \n\trule protocol value="4" accept\n\n'
        f"trusted\n  interfaces:\n  sources: {PODS}\n  rich rules:\n"
    )
    assert firewall.parse_zones(listing) == {
        "public": {"interfaces": ["a", "b"], "rules": ['rich-rule=rule protocol value="4" accept']},
        "trusted": {"interfaces": [], "rules": [f"source={PODS}"]},
    }


def test_udp_ports_are_opened_to_the_peers_only():
    want = WANT | {"udp_ports": [123]}
    (change,) = firewall.diff(bare("firewall", manager="ufw", rules=UFW), want)
    assert change.step == ([f"allow from {PEERS} to any port 123 proto udp"], [])
    (change,) = firewall.diff(bare("firewall", manager="firewalld", zones={}, zone="public"), want)
    assert [rule for rule in change.step[0] if "123" in rule] == [
        f'public rich-rule=rule family="ipv4" source address="{PEERS}" port port="123" protocol="udp" accept'
    ]
