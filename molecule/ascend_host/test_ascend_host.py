def test_the_account_writes_its_own_logs_and_no_others(server):
    assert server.user("hwMindX").uid == 9000
    append = "runuser -u hwMindX -- touch /var/log/mindx-dl/%s"
    assert server.run(append, "clusterd/old.log").succeeded
    assert server.run(append, "devicePlugin/new.log").failed
    assert server.file("/var/log/mindx-dl/clusterd").mode == 0o750
