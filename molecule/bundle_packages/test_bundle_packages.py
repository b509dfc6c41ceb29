FOLDER = "/var/lib/provision/packages"


def test_it_gets_the_package_and_only_those_dependencies_that_it_lacks(server):
    names = {name.split("_")[0] for name in server.file(FOLDER).listdir()}
    assert {"conntrack", "libnetfilter-conntrack3"} <= names
    assert not {"libc6", "docker.io"} & names


def test_they_are_enough_to_install_it(server):
    server.check_output(f"dpkg --install {FOLDER}/*.deb")
    assert "conntrack-tools" in server.check_output("conntrack --version")
