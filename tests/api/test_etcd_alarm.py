"""`doctor` on a real API server, whose real etcd has raised an alarm."""

import json
import re
import urllib.request

import pytest

from lab.apiserver import api_server
from provision.cluster.plugins.module_utils.kube import etcd
from tests.api.conftest import Api
from tests.api.test_doctor import doctor
from tests.support import eventually


@pytest.mark.parametrize("minor", ["1.23", "1.34"])
def test_a_cluster_that_takes_no_write_is_not_called_sound(minor, tmp_path):
    def ask(path, **body):
        url = re.search(r"--listen-client-urls=([^\"]+)", (tmp_path / "etcd.log").read_text())[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{url}/v3/maintenance/{path}", json.dumps(body).encode()) as answer:
            return json.load(answer)

    with api_server(minor, tmp_path) as kubeconfig:
        api = Api(minor, kubeconfig)
        before = eventually(lambda: api.kubectl("get", "namespace", "kube-system", "--ignore-not-found", "-o", "json"))
        assert doctor(api).expect(0).findings() == []
        assert api.kubectl("get", "namespace", "kube-system", "-o", "json") == before

        member = ask("status")["header"]["member_id"]
        ask("alarm", action="ACTIVATE", memberID=member, alarm="NOSPACE")
        (found,) = doctor(api).expect(1).findings()
        assert (found["id"], "database space exceeded" in found["evidence"]) == ("etcd-alarm", True)
        assert etcd.with_status([{"id": member}], ask("status"))[0]["alarms"] == ["NOSPACE"]

        ask("alarm", action="DEACTIVATE", memberID=member, alarm="NOSPACE")
        assert doctor(api).expect(0).findings() == []
