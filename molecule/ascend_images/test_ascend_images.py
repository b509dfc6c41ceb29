def test_each_image_holds_its_own_program(server):
    listing = "docker run --rm --network none registry.example/%s:built sh -c 'ls /vc-* /plugins/* 2> /dev/null; true'"
    assert server.check_output(listing % "vc-scheduler").split() == ["/plugins/volcano-npu_v26.1.0.so", "/vc-scheduler"]
    assert server.check_output(listing % "vc-controller-manager") == "/vc-controller-manager"
    assert server.file("/var/lib/provision/staged").listdir() == []
