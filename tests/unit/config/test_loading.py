"""Whole files: their encodings, their unknown keys and their limits."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from provision.config import load
from provision.config.model import KEYS
from provision.findings import UsageError

HOST = "HOST_IP=198.51.100.10\n"
FIVE_KEYS = """\
# 本机地址
HOST_IP="198.51.100.10"

# 网卡，例如 enp.*（主节点）
IP_AUTODETECTION_IFACE="enp.*|virbr0"
HTTP_PROXY="http://198.51.100.3:3128"
HTTPS_PROXY="http://198.51.100.3:3128"
NO_PROXY="127.0.0.1,localhost,10.0.0.0/8,203.0.113.0/24"
"""
GBK_BACKSLASH_AND_BACKTICK = b"\x95\x5c\x95\x60\x95\x5c"


@pytest.mark.parametrize(
    "content",
    [
        FIVE_KEYS,
        FIVE_KEYS.rstrip(),
        FIVE_KEYS.replace("\n", "\r\n").encode("utf-8-sig"),
        FIVE_KEYS.replace("\n", "\r"),
        FIVE_KEYS.encode("gbk"),
        FIVE_KEYS.encode("gbk").replace(b"\n", b" # " + GBK_BACKSLASH_AND_BACKTICK + b"\n"),
        FIVE_KEYS.replace("\nH", "\nexport H"),
        FIVE_KEYS.replace('"', "'"),
        FIVE_KEYS.replace('"', "").replace("|", r"\|"),
        FIVE_KEYS.replace("HTTP_PROXY", "http_proxy").replace("HTTPS_PROXY", "https_proxy"),
        FIVE_KEYS.replace("NO_PROXY", "no_proxy").replace(",", ",\n  "),
        "NET=198.51.100\n" + FIVE_KEYS.replace("198.51.100", "$NET"),
        FIVE_KEYS + "CALICO_YAML=/tmp/calico.yaml\nMASTERS=\nSSH_PORT=''\n",
    ],
    ids=range(13),
)
def test_spellings_of_the_five_key_file_mean_the_same(site, content):
    config = site.load(content)
    assert config.model_dump(exclude_defaults=True, exclude={"node_labels"}) == {
        "path": site.path,
        "host_ip": "198.51.100.10",
        "ip_autodetection_iface": "enp.*|virbr0",
        "http_proxy": "http://198.51.100.3:3128",
        "https_proxy": "http://198.51.100.3:3128",
        "no_proxy": ("127.0.0.1", "localhost", "10.0.0.0/8", "203.0.113.0/24"),
    }
    assert config.local


def test_where_gives_the_line_of_the_assignment_that_counts(site):
    config = site.load(f"{HOST}MIRROR=cn\n\nMIRROR=official\n")
    assert config.mirror == "official"
    assert config.where("MIRROR") == config.where("mirror") == "env.conf (line 4)"
    assert config.where("POD_CIDR") == "env.conf"


def test_the_path_is_absolute(site, monkeypatch):
    site.write("env.conf", HOST)
    monkeypatch.chdir(site.folder)
    assert load(Path("env.conf"), {}).path == site.path


def test_all_mistakes_come_at_once_in_line_order(site):
    site.write("host_vars/a.yml", "MIRROR: cn\n")
    mistakes = site.mistakes("HOST_IP=nowhere\nSSH_USER = x\nMIROR=cn\nREGISTRY_MIRRORS=a,b\n")
    assert [finding.message.partition(":")[0] for finding in mistakes] == [
        *(f"env.conf line {line}" for line in (1, 2, 3, 4, 4)),
        "host_vars/a.yml line 1",
    ]


@pytest.mark.parametrize(("content", "cause"), [("", "neither HOST_IP nor MASTERS"), ("\nHOST_IP=", "line 2: HOST_IP")])
def test_local_mode_needs_host_ip(site, content, cause):
    assert cause in site.mistake(content).message


@pytest.mark.parametrize(("typo", "key"), [("host_ip", "HOST_IP"), ("HOST_PI", "HOST_IP"), ("MASTER", "MASTERS")])
def test_a_near_miss_is_one_error_with_a_suggestion(site, typo, key):
    assert f"did you mean {key}?" in site.mistake(f"{typo}=198.51.100.10\n").message


def test_other_unknown_keys_warn_unless_they_are_used(site):
    config = site.load("MASTER=198.51.100.10\nMASTERS=$MASTER\nOWNER=me\nftp_proxy=x\n")
    assert [(warning.id, warning.message.split()[3]) for warning in config.warnings] == [
        ("config-unknown-key", "OWNER"),
        ("config-unknown-key", "ftp_proxy"),
    ]


def test_a_near_miss_that_only_uses_itself_is_still_an_error(site):
    assert "WORKERS?" in site.mistake('MASTERS=m\nWORKER=a\nWORKER="$WORKER b"\n').message


def test_an_unset_variable_warns(site):
    (warning,) = site.load(f"{HOST}DATA_DIR=$DISK/k8s\n").warnings
    assert (warning.id, "$DISK" in warning.message) == ("config-unset-variable", True)


@pytest.mark.parametrize("make", [lambda path: None, Path.mkdir, os.mkfifo], ids=["missing", "folder", "pipe"])
def test_without_a_file_the_fix_is_init(site, make):
    make(site.path)
    with pytest.raises(UsageError) as refusal:
        load(site.path, {})
    assert ["provision init" in finding.fix for finding in refusal.value.findings] == [True]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(site, encoding):
    assert "line 1: the file is UTF-16" in site.mistake(HOST.encode(encoding)).message


def test_gbk_in_a_value_is_refused(site):
    assert "not UTF-8" in site.mistake(f"{HOST}NO_PROXY=a，b".encode("gbk")).message


def test_the_size_limit(site):
    assert site.load(HOST.ljust(2**20, "#")).host_ip == "198.51.100.10"
    assert "larger than 1 MB" in site.mistake(HOST.ljust(2**20 + 1, "#")).message


@pytest.mark.parametrize("unit", ["junk\n", "A=1\n", 'A="\n', "A=$(\n", "\\"])
def test_junk_gives_few_short_mistakes(site, unit):
    mistakes = site.mistakes(unit * (1_000_000 // len(unit)))
    assert len(mistakes) <= 21
    assert max(len(finding.message) for finding in mistakes) < 200


_FRAGMENTS = [*"\n\r\\\"'$`#~:/@,=-.%*[](){}|?& \t0x“²İ\0", "198.51.100.1", "http://", "1.", "${", "(?", ": ", "!"]
_values = st.lists(st.sampled_from([*(text.encode() for text in _FRAGMENTS), b"\xff"]), max_size=8).map(b"".join)


def files(*forms):
    names = st.sampled_from([name.encode() for name in KEYS])
    line = st.builds(lambda form, name, value: form % (name, value), st.sampled_from(forms), names, _values)
    return st.lists(line | st.binary(max_size=12), max_size=4).map(b"\n".join)


@settings(derandomize=True, deadline=None, database=None, max_examples=300, suppress_health_check=list(HealthCheck))
@given(content=files(b"%s=%s", b"%s='%s'"), host_vars=files(b"%s: %s", b"%s: '%s'"))
def test_any_bytes_give_a_config_or_a_usage_error(site, content, host_vars):
    site.write("host_vars/a.yml", host_vars)
    try:
        config = site.load(HOST.encode() + content)
    except UsageError as refusal:
        assert refusal.findings
        assert all(finding.fix and finding.message.isprintable() for finding in refusal.findings)
    else:
        assert config.for_node("a").path == site.path
