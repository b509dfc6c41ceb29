CURL = "curl --fail --silent --retry 20 --retry-all-errors --retry-delay 1 --max-time 5"


def test_haproxy_leads_to_a_master_even_before_it_is_ready(server):
    assert server.check_output(f"{CURL} http://127.0.0.1:6444/hostname") == server.check_output("cat /etc/hostname")


def test_the_only_master_takes_the_floating_address(server):
    assert server.check_output(f"{CURL} http://203.0.113.200:6443/hostname") == server.check_output("cat /etc/hostname")


def test_ours_start_at_boot_and_the_packages_own_do_not_run(server):
    for program in ("haproxy", "keepalived"):
        assert server.service(f"provision-{program}").is_enabled
        assert not server.service(program).is_running
