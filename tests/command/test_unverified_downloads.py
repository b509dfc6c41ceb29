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
