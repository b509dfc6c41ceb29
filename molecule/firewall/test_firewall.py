import pytest

CONNECT = "python3 -c \"import socket; socket.create_connection(('{}', {}), 3)\""


@pytest.fixture(params=["ufw", "firewalld"])
def attempt(request, server, second_server):
    """Connects to the server with that firewall, from the other."""
    source, address = (second_server, "203.0.113.2") if request.param == "ufw" else (server, "203.0.113.3")
    return lambda port: source.run(CONNECT.format(address, port)).stderr


def test_the_clusters_ports_get_through_and_others_do_not(attempt):
    # Nothing listens, so a refusal shows that the packet got past the firewall.
    assert all("ConnectionRefusedError" in attempt(port) for port in (6443, 10250, 179))
    assert "ConnectionRefusedError" not in attempt(9999)


def test_someone_elses_runtime_rule_stays(second_server):
    assert second_server.check_output("firewall-cmd --zone=public --list-ports") == "8080/tcp"
