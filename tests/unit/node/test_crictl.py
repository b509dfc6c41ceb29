from provision.cluster.plugins.module_utils.runtime import cri, crictl

LOGIN = ("robot$lab", "p@ss:word")
RECORDS_ITS_CALL = """
[ "$1" = --version ] && exec echo crictl version v1.26.0
echo "$*" > arguments
printf %s "$CRICTL_CREDS" > login
"""


def test_a_login_is_never_on_the_command_line_or_in_crictls_own_log(tool, tmp_path):
    tool("crictl", RECORDS_ITS_CALL)
    assert crictl.pull("registry.example/pause:3", 3600, LOGIN) is None
    arguments = (tmp_path / "arguments").read_text()
    assert (tmp_path / "login").read_text() == "robot$lab:p@ss:word"
    assert not any(part in arguments for part in LOGIN)
    assert arguments.endswith("--timeout=3600s --debug=false pull registry.example/pause:3\n")


def test_a_crictl_that_would_drop_the_login_is_not_used(tool, tmp_path, monkeypatch):
    tool("crictl", RECORDS_ITS_CALL.replace("v1.26.0", "v1.23.0"))
    pulls = []
    monkeypatch.setattr(cri, "pull", lambda *arguments: not pulls.append(arguments))
    assert crictl.pull("pause:3", 60, LOGIN) is None
    assert (pulls, (tmp_path / "arguments").exists()) == ([("pause:3", 60, LOGIN)], False)


def test_without_crictl_an_image_goes_under_all_its_names(tool, tmp_path):
    rows = [("a:1", "aa"), ("a@sha256:aa", "aa"), ("b:1", "bb"), ("sha256:1d", "aa"), ("sha256:2d", "bb")]
    kind = "application/vnd.oci.image.index.v1+json"
    listing = "".join(f"{name}  {kind} sha256:{digest} 3.1 MiB linux/amd64 -\n" for name, digest in rows)
    (tmp_path / "listing").write_text(f"REF TYPE DIGEST SIZE PLATFORMS LABELS\n{listing}")
    tool("ctr", 'if [ "$3" = list ]; then cat listing; else echo "$*" > deleted; fi')
    crictl.remove_image("sha256:1d")
    assert (tmp_path / "deleted").read_text() == "--namespace=k8s.io images delete --sync a:1 a@sha256:aa sha256:1d\n"
