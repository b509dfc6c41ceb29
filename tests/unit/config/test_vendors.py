"""The keys for accelerators."""

import pytest

MASTER = "MASTERS=198.51.100.10\n"
RUN_FILE = "Ascend-hdk-910b-npu-driver_25.5.0_linux-aarch64.run"


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("MINDCLUSTER_VERSION", "26.1", "26.1.0"),
        ("MINDCLUSTER_VERSION", "v26.0.0", "26.0.0"),
        ("ASCEND_CHIP", "910b", "910B"),
        ("ASCEND_ACCEPT_EULA", "Y", "yes"),
        ("ASCEND_COMPONENTS", "noded npu-exporter,noded", ("noded", "npu-exporter")),
        ("ASCEND_DRIVER", f"https://m.example.com/{RUN_FILE}", f"https://m.example.com/{RUN_FILE}"),
        ("RESERVED_DEVICES", "0", (0,)),
        ("VOLCANO", "false", "no"),
    ],
)
def test_accepted(site, key, text, value):
    assert getattr(site.load(f"{MASTER}{key}='{text}'"), key.lower()) == value


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("MINDCLUSTER_VERSION=7.3", "26.1.0"),
        ("ASCEND_DRIVER=driver.zip", "Unpack"),
        (f"ASCEND_DRIVER={RUN_FILE}", "not a file"),
        (f"ASCEND_DRIVER=https://me:secret@m.example.com/{RUN_FILE}", "login"),
        ("ASCEND_PACKAGES=env.conf", "not a folder"),
        ("ACCELERATOR_TYPE=accelerator-type=module", "only the label's value"),
        ("NVIDIA_DRIVER=--purge", "package"),
        ("GPU_SHARES=1", "2 to 100"),
        ("NPU_ADDRESSES=203.0.113.11/24", "one node"),
        ("VOLCANO=no\nASCEND_COMPONENTS=ascend-operator", "without Volcano"),
    ],
)
def test_refused(site, line, cause):
    finding = site.mistake(MASTER + line)
    assert cause in finding.message + finding.fix


def test_an_installers_path_starts_at_env_confs_folder(site):
    path = site.write(f"ascend/{RUN_FILE}", "")
    site.write("host_vars/w1.yml", f"ASCEND_DRIVER: ascend/{RUN_FILE}")
    assert site.load(MASTER).for_node("w1").ascend_driver == str(path)


@pytest.mark.parametrize(
    ("text", "ends"), [("[203.0.113.11-12/24, 203.0.113.9/25]", ["11/24", "12/24", "9/25"]), ("[]", []), ("','", [])]
)
def test_npu_addresses_keep_their_order(site, text, ends):
    site.write("host_vars/w1.yml", f"NPU_ADDRESSES: {text}")
    assert site.load(MASTER).for_node("w1").npu_addresses == tuple(f"203.0.113.{end}" for end in ends)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("NPU_ADDRESSES: 203.0.113.11", "prefix length"),
        ("NPU_ADDRESSES: 203.0.113.18-11/24", "backwards"),
        ("NPU_ADDRESSES: 203.0.113.11-18/24, 203.0.113.18/25", "twice"),
        ("NPU_ADDRESSES: 203.0.113.28/24", "also w1's"),
        ("NPU_GATEWAYS: 203.0.113.1", "1 entries for 0"),
        ("NPU_ADDRESSES: 203.0.113.11-18/24\nNPU_GATEWAYS: [203.0.113.1, 203.0.113.2]", "2 entries for 8"),
    ],
)
def test_npu_addresses_that_cannot_work_are_refused(site, text, cause):
    site.write("host_vars/w1.yml", "NPU_ADDRESSES: 203.0.113.21-28/24")
    site.write("host_vars/w2.yml", text)
    assert cause in site.mistake(MASTER).message
