ASK = "import socket; s = socket.socket(socket.AF_UNIX); s.connect('/run/cri-dockerd.sock'); print(s.recv(99).decode())"


def test_it_starts_docker_first_and_serves_with_our_pause_image(server):
    assert server.service("cri-docker").is_enabled
    assert server.check_output("python3 -c %s", ASK) == "registry.lab:5000/pause:3.10.1"
