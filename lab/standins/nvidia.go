package main

// NVIDIA's device plugin, and HAMi: its plugin, its webhook, and the extender of a real kube-scheduler. Shares are only
// counted; nothing limits memory or compute.

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const hamiRegister = "hami.io/node-nvidia-register"

func numberAfter(key, path string) int {
	number, err := strconv.Atoi(regexp.MustCompile(key + `"?: *(\d+)`).FindStringSubmatch(read(path))[1])
	must(err)
	return number
}

func nvidiaPlugin(args []string) {
	plugin := devicePlugin{nvidia, "nvidia.com/gpu", nvidia.indexes(), 1, nil}
	if strategy := cmp.Or(option(args, "mig-strategy"), os.Getenv("MIG_STRATEGY"), "none"); strategy != "none" {
		plugin.indexes = slices.DeleteFunc(plugin.indexes, inMigMode)
	}
	if path := os.Getenv("CONFIG_FILE"); path != "" {
		plugin.shares = numberAfter("replicas", path)
	}
	if path := option(args, "config-file"); path != "" {
		plugin.shares, plugin.indexes = numberAfter("deviceSplitCount", path), unreserved(plugin.indexes)
		plugin.veto = unboundByHami
		patch := object{"metadata": object{"annotations": object{hamiRegister: strings.Join(plugin.indexes, ",")}}}
		retry(func() error { return api("PATCH", "/api/v1/nodes/"+need("NODE_NAME"), patch, nil) })
	}
	plugin.serve()
}

// inMigMode reads what the stand-in nvidia-smi leaves. Only a privileged plugin sees it. MIG instances are not offered.
func inMigMode(index string) bool {
	_, err := os.Stat("/dev/nvidia-caps/nvidia-cap10" + index)
	return err == nil
}

// deviceSpecs gives the fields of a container's allocation that name its device files, under PASS_DEVICE_SPECS.
func deviceSpecs(indexes []string) (fields []byte) {
	if os.Getenv("PASS_DEVICE_SPECS") != "true" {
		return nil
	}
	for _, name := range append([]string{"ctl"}, indexes...) {
		path := nvidia.files + name
		fields = append(fields, field(3, slices.Concat(field(1, path), field(2, path), field(3, "rw")))...)
	}
	return fields
}

// unboundByHami fails, as HAMi's plugin does, for a pod that another scheduler has placed.
func unboundByHami() error {
	var pods struct{ Items []object }
	selector := "status.phase=Pending,spec.schedulerName=hami-scheduler,spec.nodeName=" + need("NODE_NAME")
	if err := api("GET", "/api/v1/pods?fieldSelector="+selector, nil, &pods); err != nil || len(pods.Items) > 0 {
		return err
	}
	return errors.New("no binding pod found on node " + need("NODE_NAME"))
}

func unreserved(indexes []string) []string {
	var config struct {
		Nodeconfig []struct {
			Name          string
			Filterdevices struct{ Index []int }
		}
	}
	must(json.Unmarshal([]byte(read("/config/config.json")), &config))
	for _, node := range config.Nodeconfig {
		indexes = slices.DeleteFunc(indexes, func(index string) bool {
			number, _ := strconv.Atoi(index)
			return node.Name == need("NODE_NAME") && slices.Contains(node.Filterdevices.Index, number)
		})
	}
	return indexes
}

func hamiCertificates(args []string) {
	namespace, name := option(args, "namespace"), option(args, "secret-name")
	if args[0] == "create" {
		storeCertificate(namespace, name, strings.Split(option(args, "host"), ",")[0], "ca")
		return
	}
	var secret struct{ Data map[string][]byte }
	retry(func() error { return api("GET", "/api/v1/namespaces/"+namespace+"/secrets/"+name, nil, &secret) })
	trust("mutating", option(args, "webhook-name"), secret.Data["ca"])
}

func hamiFilter(request object) object {
	names := []string{}
	for _, name := range request["NodeNames"].([]any) {
		var candidate node
		if api("GET", "/api/v1/nodes/"+name.(string), nil, &candidate) == nil && candidate.Metadata.Annotations[hamiRegister] != "" {
			names = append(names, name.(string))
		}
	}
	return object{"NodeNames": names}
}

func hamiBind(request object) object {
	path := "/api/v1/namespaces/" + request["PodNamespace"].(string) + "/pods/" + request["PodName"].(string) + "/binding"
	binding := object{"metadata": object{"name": request["PodName"]}, "target": object{"kind": "Node", "name": request["Node"]}}
	if err := api("POST", path, binding, nil); err != nil {
		return object{"Error": err.Error()}
	}
	return object{}
}

func hamiScheduler(args []string) {
	leader := object{"metadata": object{"labels": object{"hami.io/scheduler-role": "leader"}}}
	retry(func() error {
		return api("PATCH", "/api/v1/namespaces/"+need("POD_NAMESPACE")+"/pods/"+need("POD_NAME"), leader, nil)
	})
	claim := admit(func(pod object) []object {
		if containers, _ := json.Marshal(pod["spec"].(object)["containers"]); !strings.Contains(string(containers), `"nvidia.com/gpu"`) {
			return nil
		}
		return []object{{"op": "add", "path": "/spec/schedulerName", "value": option(args, "scheduler-name")}}
	})
	routes := map[string]handler{"/webhook": claim, "/filter": hamiFilter, "/bind": hamiBind, "/readyz": func(object) object { return nil }}
	serveTLS(option(args, "http_bind"), option(args, "cert_file"), option(args, "key_file"), routes)
}
