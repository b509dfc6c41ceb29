package main

// Volcano: the real kube-scheduler under Volcano's name, with the rights that the real manifest grants. It places
// pods one by one, with no queues. Ascend's build also has the rules of volcano_npu.go.

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

func volcanoScheduler(args []string) {
	startComponent(args)
	extenders := []object{}
	if plugin := regexp.MustCompile(`volcano-npu_\S+`).FindString(read(option(args, "scheduler-conf"))); plugin != "" {
		if _, err := os.Stat("/plugins/" + plugin + ".so"); err != nil {
			log.Printf("Failed to get plugin %s", plugin)
			idle()
			return
		}
		extenders = append(extenders, startNPUExtender())
	}
	const queues = "/apis/scheduling.volcano.sh/v1beta1/queues"
	queue := object{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": object{"name": "default"}, "spec": object{"weight": 1}}
	retry(func() error {
		if api("GET", queues+"/default", nil, nil) == nil {
			return nil
		}
		return api("POST", queues, queue, nil)
	})
	var cluster struct{ Minor string }
	must(api("GET", "/version", nil, &cluster))
	version := "v1"
	if cluster.Minor == "23" || cluster.Minor == "24" {
		version = "v1beta3"
	}
	config, _ := json.Marshal(object{
		"kind": "KubeSchedulerConfiguration", "apiVersion": "kubescheduler.config.k8s.io/" + version,
		"leaderElection": object{"leaderElect": false}, "profiles": []object{{"schedulerName": "volcano"}},
		"extenders": extenders,
	})
	must(os.WriteFile("/dev/shm/config.json", config, 0o600))
	command := []string{"/usr/bin/kube-scheduler", "--config=/dev/shm/config.json", "--secure-port=0"}
	if cluster.Minor == "33" {
		// The scheduler is that of 1.34, and would wait for kinds that 1.33 does not serve.
		command = append(command, "--feature-gates=DynamicResourceAllocation=false,VolumeAttributesClass=false")
	}
	scheduler := exec.Command(command[0], command[1:]...)
	scheduler.Stdout, scheduler.Stderr = os.Stdout, os.Stderr
	go func() { log.Fatal("kube-scheduler ended: ", scheduler.Run()) }()
	idle()
}

func volcanoSecret(args []string) {
	namespace := option(args, "namespace")
	storeCertificate(namespace, option(args, "secret"), option(args, "service")+"."+namespace+".svc", "ca.crt")
}

func volcanoAdmission(args []string) {
	for _, path := range strings.Split(option(args, "enabled-admission"), ",") {
		kind := "validating"
		if strings.HasSuffix(path, "mutate") {
			kind = "mutating"
		}
		name := "volcano-admission-service" + strings.ReplaceAll(path, "/", "-")
		trust(kind, name, []byte(read(option(args, "ca-cert-file"))))
	}
	routes := map[string]handler{"/": admit(func(object) []object { return nil })}
	serveTLS(":"+option(args, "port"), option(args, "tls-cert-file"), option(args, "tls-private-key-file"), routes)
}
