def test_the_driver_answers_and_the_firmware_followed_it(server):
    assert server.check_output("npu-smi info -m").count("Ascend 910B3") == 8
    assert server.file("/usr/local/Ascend/firmware/version.info").contains("Version=7.8")


def test_the_drivers_account_cannot_log_in_and_no_installer_is_left(server):
    assert (server.user("HwHiAiUser").uid, server.user("HwHiAiUser").shell) == (1000, "/usr/sbin/nologin")
    assert server.file("/var/lib/provision/staged").listdir() == []
