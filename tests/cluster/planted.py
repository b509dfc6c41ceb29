"""Plants Secrets, and looks for them on a master's disk."""

import base64

from tests.support import kubectl, on

ETCD, DATABASE = "/var/lib/etcd", "/var/lib/etcd/member/snap/db"


def _word(name):
    return f"swordfish-{name}"


def plant(name):
    kubectl(f"create secret generic {name} --from-literal=word={_word(name)}")


def reads(name, master=None):
    """Whether the API gives its value, if need be through one master's own server."""
    line = f"get secret {name} -o jsonpath={{.data.word}}"
    own = "kubectl --kubeconfig /etc/kubernetes/admin.conf --server https://127.0.0.1:6443"
    return base64.b64decode(on(master, f"{own} {line}") if master else kubectl(line)).decode() == _word(name)


def files_with(name, master, path=ETCD):
    """Those that hold its value. The Secret's name must be among the files, or the search proves nothing."""
    on(master, f"grep -rqa /registry/secrets/default/{name} {path}")
    return on(master, f"grep -rla {_word(name)} {path} || test $? = 1").split()


def is_audited(name, master):
    log = on(master, f'grep \'"name":"{name}"\' /var/log/kubernetes/audit/audit.log')
    return '"verb":"create"' in log and _word(name) not in log
