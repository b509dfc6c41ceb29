TOOL = "/usr/local/Ascend/driver/tools/hccn_tool"


def test_the_listed_ports_have_their_addresses_and_another_keeps_its_own(server):
    assert [server.check_output(f"{TOOL} -i {port} -ip -g").split() for port in range(3)] == [
        ["ipaddr:10.20.0.11", "netmask:255.255.255.0"],
        ["ipaddr:10.20.0.12", "netmask:255.255.255.0"],
        ["ipaddr:10.9.0.3", "netmask:255.255.0.0"],
    ]
    assert "gateway:10.20.0.1," in server.check_output(f"{TOOL} -i 0 -gateway -g")
