// Stand-ins for programs that the lab cannot get. The name it is called with picks the part.
package main

import (
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

var parts = map[string]func(args []string){
	"pause":            func([]string) { idle() },
	"calico-node":      calicoNode,
	"calico-ipam":      func([]string) { need("KUBERNETES_NODE_NAME") },
	"install":          calicoInstall,
	"kube-controllers": calicoControllers,
	"check-status":     func([]string) { probe("/tmp/ready") },
}

func main() {
	name := filepath.Base(os.Args[0])
	log.SetPrefix("stand-in " + name + ": ")
	part, known := parts[name]
	if !known {
		log.Fatal("no such part")
	}
	part(os.Args[1:])
}

func idle() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	<-stop
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func need(variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		log.Fatalf("%s is not set", variable)
	}
	return value
}

func probe(marker string) {
	_, err := os.Stat(marker)
	must(err)
}

func run(command ...string) {
	if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		log.Fatalf("%v: %v: %s", command, err, output)
	}
}
