ASK_FOR_THE_STRATUM = """
import socket
client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
client.settimeout(10)
client.sendto(bytes([0x23]) + bytes(47), ("127.0.0.1", 123))
print(client.recv(48)[1])
"""


def test_with_no_source_it_serves_its_own_clock(server):
    assert server.check_output("python3 -c %s", ASK_FOR_THE_STRATUM) == "10"


def test_ours_starts_at_boot_and_the_packages_own_cannot_start(server):
    assert server.service("provision-chrony").is_enabled
    server.check_output("systemctl restart chrony")
    assert not server.service("chrony").is_running
    assert server.service("provision-chrony").is_running
