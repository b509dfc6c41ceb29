def test_swap_is_off_and_stays_off(server):
    server.check_output("swapon --all")
    assert "swap" not in server.check_output("tail -n +2 /proc/swaps")
    assert server.run("systemctl is-enabled srv-swap.swap").stdout.strip() == "disabled"


def test_the_other_lines_of_fstab_keep_their_bytes(server):
    assert server.file("/etc/fstab").content.startswith(b"# \xbd\xbb\xbb\xbb\nUUID=1234 /data ext4 noauto 0 0\n")


def test_forwarding_is_on_after_sysctl_conf_is_loaded_again(server):
    server.run("sysctl --system")
    assert server.sysctl("net.ipv4.ip_forward") == 1
    assert server.file("/etc/sysctl.conf").contains("^#provision# net.ipv4.ip_forward=0")


def test_forwarding_is_on_after_the_boot_time_settings_are_loaded_again(server):
    server.check_output("sysctl -w net.ipv4.ip_forward=0 && systemctl restart systemd-modules-load systemd-sysctl")
    assert server.sysctl("net.ipv4.ip_forward") == 1
    assert server.sysctl("net.bridge.bridge-nf-call-iptables") == 1
