from provision.doctor import intake


def ids(fleet):
    return sorted((finding.node, finding.id) for finding in intake.findings(*fleet.observe()))


def test_a_recorded_healthy_cluster_has_nothing(built):
    assert ids(built) == []


def test_a_rewritten_settings_file_and_an_unfinished_join(built):
    built.w1["containerd"]["text"] = "version = 2\n"
    built.w2["membership"]["unfinished"] = "join"
    assert ids(built) == [("w1", "runtime-config-overwritten"), ("w2", "partial-run-blocks-rerun")]


def test_the_running_daemons_exclusions_count(built):
    running = built.w1["containerd"]["environment"]["running"]
    running |= {"HTTPS_PROXY": "http://proxy", "NO_PROXY": "10.96.0.0/12"}
    assert ids(built) == []
    running["NO_PROXY"] = "localhost"
    assert ids(built) == [("w1", "no-proxy-incomplete")]


def test_our_boot_files_are_not_missed_on_a_node_that_someone_else_set_up(built):
    built.w1["host"]["files"] = dict.fromkeys(built.w1["host"]["files"])
    assert ids(built) == [("w1", "br-netfilter-missing")]
    built.w1["containerd"]["record"] = {}
    assert ids(built) == []
