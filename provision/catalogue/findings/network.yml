---
cidr-overlap:
  layer: network
  cause: Addresses for pods or services are also in use elsewhere, so traffic goes to the wrong place.
  check: >-
    Whether a range overlaps the other, or a node's networks, routes, name servers, proxies, registries or NPU
    addresses. Calico's pools must lie in the pod range.
  fix: >-
    Before the install, set POD_CIDR or SERVICE_CIDR to a free range, or remove the key. Afterwards they are fixed, so
    renumber the other network.

pod-cidr-too-small:
  layer: network
  cause: The pod range has fewer shares than the cluster has nodes.
  check: >-
    Whether each node can have a /24, or the share that a running cluster's controller manager gives. In a running
    cluster it warns, and holds new nodes only when Calico's blocks of /26 would run out too.
  fix: >-
    Before the install, set POD_CIDR to a larger range, or remove the key. Afterwards it is fixed, so more nodes need a
    new cluster.

calico-wrong-interface:
  layer: network
  cause: Calico, the pod network, picks the wrong network card, so pods cannot reach other nodes.
  check: >-
    Whether, by Calico's rules, IP_AUTODETECTION_IFACE selects the node's address. `doctor` also compares the address
    that Calico took.
  fix: Remove IP_AUTODETECTION_IFACE, or make it match the right card on every node. Then run `provision apply`.

calico-mtu-too-large:
  layer: network
  cause: Pods send packets too large for the network between the nodes. Small requests work, and large ones hang.
  check: Whether the pods' MTU and the tunnel fit the narrowest link, and the path that unfragmented pings find.
  fix: Set CALICO_MTU to the value that the finding gives, and run `provision apply`. Then create existing pods again.

calico-not-scaled:
  layer: network
  cause: Calico is set up for a small cluster, and loads the API server or the nodes of this large one.
  check: >-
    Above 50 nodes, whether Typha's manifest and image can be had, and its ports are free and open. Above 100, whether
    the site's own BGP settings, or a calico-node that is not ready, keep provision from replacing the full mesh.
  fix: >-
    Follow the finding: most often, add Typha to your registry, mirror or bundle. To stay as you are, set
    CALICO_TYPHA=no or CALICO_REFLECTORS=no.

calico-reflectors-down:
  layer: network
  cause: Nodes learn their routes from a few route reflectors, and lose them two minutes after the last one goes.
  check: >-
    Whether fewer than two reflectors are Ready and out of maintenance. For `remove`, `maintain` and `reset --limit`,
    whether none would be left.
  fix: Bring the nodes back, or run `provision apply --allow pod-network`, which chooses more.

cni-leftover:
  layer: network
  cause: An earlier pod network left settings behind, which the runtime uses in place of Calico's.
  check: >-
    Whether /etc/cni/net.d has a file of flannel's or one that sorts before Calico's, or the links cni0 or flannel.1
    exist.
  fix: If nothing uses them, move those files out of /etc/cni/net.d and remove the links with `ip link delete NAME`.

coredns-loop:
  layer: network
  cause: The cluster's DNS is told to ask a loopback address, which is itself, and so it crashes.
  check: >-
    Whether pods would get a loopback name server, or none. A run repairs it when the servers behind the stub are known.
  fix: Put the site's real name servers in a file on the node, name it in RESOLV_CONF and run `provision apply`.

pod-network-foreign:
  layer: network
  cause: Someone else installed the pod network.
  check: Whether the cluster's pod network is ours. This is a note.
  fix: >-
    Nothing. It is left alone, and Calico's keys in env.conf do not reach it. Replacing it by our Calico cuts pods off
    for a while: delete its DaemonSet and run `provision apply`. Unless it was Calico, first remove its file from
    /etc/cni/net.d and its links on every node, and afterwards create the pods again.

npu-addresses-mismatch:
  layer: network
  cause: NPU_ADDRESSES does not have one address for each NPU.
  check: The number of addresses, against the NPUs that the driver lists.
  fix: Give one for each in that node's NPU_ADDRESSES.

npu-link-down:
  layer: network
  cause: An NPU's own network port has no link, so jobs across nodes cannot use it.
  check: >-
    Each port that has or is due an address. By hand: `hccn_tool -i N -link -g`.
  fix: Check its cable, optical module and switch port. `hccn_tool -i N -optical -g` shows the module.

verify-dns-failed:
  layer: network
  cause: A pod could not look up a service's name.
  check: >-
    `provision verify` resolves a service from a pod on each node.
  fix: See the pods of CoreDNS in `kubectl get pods -n kube-system`, and whether traffic between nodes passes.

verify-traffic-failed:
  layer: network
  cause: A pod could not reach a pod on another node.
  check: >-
    `provision verify` fetches a page from a pod on the next node.
  fix: See calico-node on both nodes, and any firewall between them.

verify-npu-ping-failed:
  layer: network
  cause: An NPU's port does not reach its counterpart on another node.
  check: >-
    `provision verify` pings the same port of the next node with that chip.
  fix: Check NPU_ADDRESSES, the links and the switch.

verify-npu-tls-failed:
  layer: network
  cause: NPU ports whose TLS settings differ cannot connect, though they answer pings.
  check: >-
    `provision verify` compares the TLS switch of all addressed ports. By hand: `hccn_tool -i N -tls -g`.
  fix: Give every port the same TLS setting with `hccn_tool`.

npu-addresses-missing:
  layer: network
  cause: An A2 or A3 server has no NPU address in /etc/hccn.conf, where MindIE and HCCL look for them.
  check: >-
    That file, unless NPU_ADDRESSES is set. By hand: `grep address_ /etc/hccn.conf`.
  fix: Set NPU_ADDRESSES for that node, or set the addresses with `hccn_tool`.

hccn-conf-is-a-folder:
  layer: network
  cause: >-
    A container mounted /etc/hccn.conf while there was no such file, so its runtime made a folder. `hccn_tool` then
    cannot keep the NPUs' addresses.
  check: What that path is, on a node that has NPU_ADDRESSES.
  fix: >-
    `provision apply` removes an empty folder, with `--allow operator-setting`. Move one that is not empty away
    yourself. Then create the containers that mount it again.

npu-address-reserved:
  layer: network
  cause: The driver talks to the NPUs over 192.168.1.0/24, so `hccn_tool` gives no port an address in that range.
  check: Each address in NPU_ADDRESSES.
  fix: Choose addresses in another range.
