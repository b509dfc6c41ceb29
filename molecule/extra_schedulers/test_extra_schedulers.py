def test_it_runs_as_an_account_that_may_read_the_authentication_settings(api):
    pod = api("deployment extra-scheduler-packer -n kube-system")["spec"]["template"]["spec"]
    binding = api("rolebinding extra-scheduler-packer:extension-apiserver-authentication-reader -n kube-system")
    assert [subject["name"] for subject in binding["subjects"]] == [pod["serviceAccountName"]]
