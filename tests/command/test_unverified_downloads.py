"""A mirror with no TLS, and files that the catalogue does not pin."""

import pytest


@pytest.mark.parametrize(
    ("driver", "settings"),
    [
        (True, {"FILE_MIRROR": "http://files.lab"}),
        (False, {"ASCEND_DRIVER": "http://files.lab/Ascend-hdk-910b-npu-driver_25.5.0_linux-x86-64.run"}),
    ],
)
def test_precheck_refuses_them_while_no_checksum_is_listed(bare, driver, settings):
    bare.add("w3", "a2", driver)
    assert ("w3", "download-unverified") in bare.set(**settings).run("precheck").expect(1).errors()
    assert bare.run("apply --yes").expect(1).roles("w3") == []
    bare.set(CHECKSUMS="0" * 64).run("precheck").expect(0)


def test_pinned_files_may_come_from_it(bare):
    bare.set(FILE_MIRROR="http://files.lab").run("precheck").expect(0)


@pytest.mark.parametrize(
    ("mirror", "insecure", "is_refused"),
    [
        ("http://hub.lab:5000", "", True),
        ("http://hub.lab:5000", "hub.lab:5000", False),
        ("https://hub.lab:5000", "", False),
        ("http://127.0.0.1:65001", "", False),
    ],
)
def test_images_come_from_a_plain_http_mirror_only_if_it_is_declared_insecure(bare, mirror, insecure, is_refused):
    bare.unset("IMAGE_REGISTRY").set(K8S_VERSION="1.28.15", REGISTRY_MIRRORS=mirror, INSECURE_REGISTRIES=insecure)
    expected = [(name, "download-unverified") for name in ("m1", "w1", "w2") if is_refused]
    assert bare.run("precheck").errors() == expected


def test_a_mirror_that_serves_none_of_our_images_may_be_plain_http(bare):
    bare.set(REGISTRY_MIRRORS="http://hub.lab:5000").run("precheck").expect(0)
