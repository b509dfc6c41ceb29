import json

KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf"


def test_the_worker_is_registered_at_its_address(server):
    node = json.loads(server.check_output(f"{KUBECTL} get node server2 -o json"))
    assert {"type": "InternalIP", "address": "203.0.113.3"} in node["status"]["addresses"]


def test_one_short_lived_token_was_made(server):
    (line,) = [line for line in server.check_output("kubeadm token list").splitlines() if "Made by provision" in line]
    assert int(line.split()[1].removesuffix("m")) < 15


def test_the_worker_has_no_admin_credentials_and_kept_no_token(server, second_server):
    token = server.check_output("kubeadm token list | grep 'Made by provision'").split()[0]
    assert not second_server.file("/etc/kubernetes/admin.conf").exists
    assert second_server.run(f"journalctl | grep -rF {token} - /etc/kubernetes /var/lib/provision").rc == 1
