package main

// Calico's stand-in. It picks its address by Calico's rules and fails as Calico would. It then gives
// each node the /24 of the pool that matches the last byte of its address, and routes without a tunnel.

import (
	"encoding/json"
	"log"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	addressKey = "projectcalico.org/IPv4Address"
	pools      = "/apis/crd.projectcalico.org/v1/ippools"
	excluded   = `^docker.*,^cbr.*,^dummy.*,^virbr.*,^lxcbr.*,^veth.*,^lo,^cali.*,^tunl.*,^flannel.*,^kube-ipvs.*,^cni.*,^br-.*`
)

type node struct {
	Metadata struct {
		Name        string
		Annotations map[string]string
	}
	Status struct {
		Addresses []struct{ Type, Address string }
	}
}

func calicoInstall([]string) {
	need("CNI_NETWORK_CONFIG")
	for _, plugin := range []string{"ptp", "host-local", "loopback"} {
		probe("/host/opt/cni/bin/" + plugin)
	}
}

func calicoControllers([]string) {
	go func() {
		for api("GET", "/api/v1/nodes?limit=1", nil, nil) != nil {
			time.Sleep(time.Second)
		}
		must(os.WriteFile("/tmp/ready", nil, 0o644))
	}()
	idle()
}

func calicoNode(args []string) {
	switch {
	case len(args) == 0:
		go serveNode()
		idle()
	case args[0] == "-felix-ready":
		probe("/tmp/ready")
	case !slices.Contains([]string{"-init", "-felix-live", "-shutdown"}, args[0]):
		log.Fatalf("unknown arguments %v", args)
	}
}

func matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Split(patterns, ","), func(pattern string) bool {
		return regexp.MustCompile(pattern).MatchString(name)
	})
}

func autodetect(self node) *net.IPNet {
	method := os.Getenv("IP_AUTODETECTION_METHOD")
	var accept func(name string, address net.IP) bool
	switch form, value, _ := strings.Cut(method, "="); form {
	case "", "first-found":
		accept = func(name string, _ net.IP) bool { return !matches(excluded, name) }
	case "interface":
		accept = func(name string, _ net.IP) bool { return matches(value, name) }
	case "kubernetes-internal-ip":
		accept = func(_ string, address net.IP) bool {
			return slices.Contains(self.Status.Addresses, struct{ Type, Address string }{"InternalIP", address.String()})
		}
	default:
		log.Fatalf("Invalid IP autodetection method: %s", method)
	}
	links, err := net.Interfaces()
	must(err)
	for _, link := range slices.Backward(links) {
		addresses, _ := link.Addrs()
		for _, address := range addresses {
			if found := address.(*net.IPNet); found.IP.To4() != nil && found.IP.IsGlobalUnicast() && accept(link.Name, found.IP) {
				return found
			}
		}
	}
	log.Fatalf("Unable to auto-detect an IPv4 address using %s: no valid host interfaces found", method)
	return nil
}

// pool returns the default pool, which CALICO_IPV4POOL_CIDR only decides when there is none yet.
func pool() *net.IPNet {
	for {
		var list struct {
			Items []struct{ Spec struct{ CIDR string } }
		}
		err := api("GET", pools, nil, &list)
		if err == nil && len(list.Items) > 0 {
			_, network, err := net.ParseCIDR(list.Items[0].Spec.CIDR)
			must(err)
			return network
		}
		if err == nil {
			err = api("POST", pools, object{
				"apiVersion": "crd.projectcalico.org/v1", "kind": "IPPool",
				"metadata": object{"name": "default-ipv4-ippool"}, "spec": object{"cidr": need("CALICO_IPV4POOL_CIDR")},
			}, nil)
		}
		if err != nil {
			log.Print(err)
			time.Sleep(time.Second)
		}
	}
}

func block(pool *net.IPNet, address net.IP) string {
	return net.IPv4(pool.IP[0], pool.IP[1], address.To4()[3], 0).String() + "/24"
}

// Calico's routes and rules can be told from other people's, so these can too.
const birdProtocol = "12"

func ensureRule(table, chain string, rule ...string) {
	rule = append(rule, "-m", "comment", "--comment", "cali:stand-in")
	if exec.Command("iptables", append([]string{"-t", table, "-C", chain}, rule...)...).Run() != nil {
		run(append([]string{"iptables", "-t", table, "-A", chain}, rule...)...)
	}
}

func plugIn(pool *net.IPNet, address net.IP) {
	ensureRule("filter", "FORWARD", "-s", pool.String(), "-j", "ACCEPT")
	ensureRule("filter", "FORWARD", "-d", pool.String(), "-j", "ACCEPT")
	ensureRule("nat", "POSTROUTING", "-s", pool.String(), "!", "-d", pool.String(), "-j", "MASQUERADE")
	ipam := object{"type": "host-local", "subnet": block(pool, address), "routes": []object{{"dst": "0.0.0.0/0"}}}
	config, _ := json.Marshal(object{"name": "k8s-pod-network", "cniVersion": "0.3.1", "plugins": []object{{"type": "ptp", "ipam": ipam}}})
	must(os.WriteFile("/host/etc/cni/net.d/10-calico.conflist", config, 0o644))
}

func serveNode() {
	name, network := need("NODENAME"), pool()
	var own *net.IPNet
	routes := map[string]string{}
	for ; ; time.Sleep(3 * time.Second) {
		var nodes struct{ Items []node }
		if err := api("GET", "/api/v1/nodes?resourceVersion=0", nil, &nodes); err != nil {
			log.Print(err)
			continue
		}
		for _, peer := range nodes.Items {
			announced := peer.Metadata.Annotations[addressKey]
			if peer.Metadata.Name != name {
				if address, _, err := net.ParseCIDR(announced); err == nil && routes[peer.Metadata.Name] != announced {
					run("ip", "route", "replace", block(network, address), "via", address.String(), "protocol", birdProtocol)
					routes[peer.Metadata.Name] = announced
				}
				continue
			}
			if own == nil {
				own = autodetect(peer)
				plugIn(network, own.IP)
			}
			patch := object{"metadata": object{"annotations": object{addressKey: own.String()}}}
			if announced == own.String() || api("PATCH", "/api/v1/nodes/"+name+"/status", patch, nil) == nil {
				must(os.WriteFile("/tmp/ready", nil, 0o644))
			}
		}
	}
}
