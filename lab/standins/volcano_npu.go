package main

// Ascend's plugin for Volcano, as an extender of kube-scheduler. It follows internal/npu/factory.go and plugin/job.go in
// ascend-for-volcano v26.1.0: which policy a job gets, what that refuses, and how a placed pod is marked. It knows
// no rings or super-pods, and takes the lowest free chips.

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const ascend910, ascend950 = "huawei.com/Ascend910", "huawei.com/npu"

var npuResources = []string{ascend910, ascend950, "huawei.com/Ascend310", "huawei.com/Ascend310P"}

type policy struct {
	// most is the most chips that a pod may ask for, and that a node may have free.
	most    int
	invalid []int
	// pairs: chips go in twos, but for a job of one pod. block: each pod of a larger job takes a whole node.
	pairs, block bool
}

var policies = map[string]policy{
	"chip1-node2":         {most: 8},
	"chip4-node4":         {most: 4, invalid: []int{3}},
	"chip8-node8":         {most: 8},
	"chip8-node16":        {most: 16, invalid: []int{9, 11, 13, 15}},
	"chip2-node16":        {most: 16, pairs: true},
	"chip2-node8":         {most: 16, pairs: true},
	"chip2-node16-sp":     {most: 16, pairs: true, block: true},
	"chip2-node8-sp":      {most: 8, pairs: true, block: true},
	"chip4-node8":         {most: 8},
	"chip4-node16":        {most: 16},
	"chip1-node8":         {most: 8},
	"chip1-node16":        {most: 16},
	"chip8-node8-sp":      {most: 8, block: true},
	"chip8-node8-ra64-sp": {most: 8, block: true},
}

var policyOfSelector = map[string]string{
	"half":                   "chip4-node4",
	"module-910b-8":          "chip8-node8",
	"module-910b-16":         "chip8-node16",
	"module-a3-16":           "chip2-node16",
	"module-a3-16-super-pod": "chip2-node16-sp",
	"module-a3-8-super-pod":  "chip2-node8-sp",
}

func policyOf(pod npuPod) (policy, bool) {
	if name := pod.resource(); name != ascend910 && name != ascend950 {
		return policy{most: 64}, true
	}
	name, named := pod.Metadata.Annotations["huawei.com/schedule_policy"]
	if found, known := policies[name]; known || (!named && pod.resource() == ascend950) {
		return found, known
	}
	server, selected := pod.Spec.NodeSelector["accelerator-type"]
	switch _, block := pod.Metadata.Annotations["sp-block"]; {
	case block && server != "module-a3-8-super-pod":
		return policies["chip2-node16-sp"], true
	case !selected || server == "module":
		return policy{most: 8, invalid: []int{3, 5, 6, 7}}, true
	case strings.Contains(server, "card"):
		return policies["chip1-node2"], true
	}
	found, known := policies[policyOfSelector[server]]
	return found, known
}

// refusal says why no node will do for a pod of a job with so many pods, of which gang must start together.
func (p policy) refusal(pod npuPod, tasks, gang int) error {
	count := pod.count(pod.resource())
	block, named := pod.Metadata.Annotations["sp-block"]
	switch {
	case tasks < gang:
		return fmt.Errorf("job task num %d less than replicas %d", tasks, gang)
	case count > p.most || slices.Contains(p.invalid, count):
		return fmt.Errorf("job req npu num should small than %d, and not in %v", p.most, p.invalid)
	case p.pairs && count == 1 && tasks > 1:
		return errors.New("only single task job can request single npu")
	case p.pairs && count > 1 && count%2 == 1:
		return fmt.Errorf("job require npu num should be even number, instead of %d", count)
	case p.block && tasks == 1 && named && block != strconv.Itoa(count):
		return errors.New("single super-pod job sp-block annotation should equal require npu num")
	case p.block && tasks > 1 && count != p.most:
		return fmt.Errorf("distributed super-pod job require npu %d*n, instead of %d", p.most, count)
	}
	return nil
}

// gangOf counts the pods that must start together: all of a ReplicaSet's, unless the annotation says otherwise.
func gangOf(pod npuPod) (int, error) {
	if least, named := pod.Metadata.Annotations["huawei.com/schedule_minAvailable"]; named {
		return strconv.Atoi(least)
	}
	if pod.group().Kind != "ReplicaSet" {
		return 1, nil
	}
	var set struct{ Spec struct{ Replicas int } }
	err := api("GET", "/apis/apps/v1/namespaces/"+pod.Metadata.Namespace+"/replicasets/"+pod.group().Name, nil, &set)
	return set.Spec.Replicas, err
}

func freeChips(name, resource string, pods []npuPod) (free []string, err error) {
	var node struct {
		Status struct{ Allocatable map[string]string }
	}
	err = api("GET", "/api/v1/nodes/"+name, nil, &node)
	total, _ := strconv.Atoi(node.Status.Allocatable[resource])
	for index := range total {
		holds := func(pod npuPod) bool {
			whole := pod.count(resource) == total
			return pod.Spec.NodeName == name && (whole || slices.Contains(pod.chips(resource), strconv.Itoa(index)))
		}
		if !slices.ContainsFunc(pods, holds) {
			free = append(free, strconv.Itoa(index))
		}
	}
	return free, err
}

func npuFilter(pod npuPod, nodes []string) (object, error) {
	rules, known := policyOf(pod)
	if !known {
		return nil, errors.New("validNPUJob fail by job policyHandler is nil")
	}
	pods, listing := activePods("")
	gang, asking := gangOf(pod)
	tasks, room := 0, 0
	for _, other := range pods {
		if other.group() == pod.group() {
			tasks++
			room += min(1, len(other.Spec.NodeName))
		}
	}
	if err := errors.Join(listing, asking, rules.refusal(pod, tasks, gang)); err != nil {
		return nil, err
	}
	fit, unfit := []string{}, object{}
	for _, name := range nodes {
		free, err := freeChips(name, pod.resource(), pods)
		if err != nil {
			return nil, err
		}
		if len(free) > rules.most {
			unfit[name] = fmt.Sprintf("node npu top<%v> is invalid", free)
			continue
		}
		fit, room = append(fit, name), room+len(free)/pod.count(pod.resource())
	}
	if gang > 1 && room < gang {
		return nil, fmt.Errorf("%d/%d tasks in gang unschedulable", gang-room, gang)
	}
	if len(fit) == 0 {
		return nil, fmt.Errorf("no node fits: %v", unfit)
	}
	return object{"NodeNames": fit, "FailedNodes": unfit}, nil
}

// markUnschedulable tells the reason as Volcano does, by an update. kube-scheduler would patch, and has no right to.
func markUnschedulable(pod npuPod, reason string) error {
	var whole object
	if err := api("GET", pod.path(), nil, &whole); err != nil {
		return err
	}
	condition := object{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": reason}
	whole["status"].(map[string]any)["conditions"] = []object{condition}
	return api("PUT", pod.path()+"/status", whole, nil)
}

var binding sync.Mutex

// npuBind hands the chosen chips over as Volcano does, in the annotations of the Binding.
func npuBind(namespace, name, node string) error {
	binding.Lock()
	defer binding.Unlock()
	var pod npuPod
	if err := api("GET", "/api/v1/namespaces/"+namespace+"/pods/"+name, nil, &pod); err != nil {
		return err
	}
	resource := pod.resource()
	pods, listing := activePods(",spec.nodeName=" + node)
	free, asking := freeChips(node, resource, pods)
	if err := errors.Join(listing, asking); err != nil || len(free) < pod.count(resource) {
		return errors.Join(err, errors.New("node don't have enough resource"))
	}
	prefix := path.Base(resource) + "-"
	marks := object{
		resource:      prefix + strings.Join(free[:pod.count(resource)], ","+prefix),
		predicateTime: strconv.FormatInt(time.Now().UnixNano(), 10),
	}
	request := object{"metadata": object{"name": name, "annotations": marks}, "target": object{"kind": "Node", "name": node}}
	return api("POST", pod.path()+"/binding", request, nil)
}

func npuExtender(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Pod                         npuPod
		NodeNames                   []string
		PodNamespace, PodName, Node string
	}
	answer, err := object{}, json.NewDecoder(r.Body).Decode(&request)
	if err == nil && r.URL.Path == "/filter" {
		if answer, err = npuFilter(request.Pod, request.NodeNames); err != nil {
			err = errors.Join(err, markUnschedulable(request.Pod, err.Error()))
		}
	} else if err == nil {
		err = npuBind(request.PodNamespace, request.PodName, request.Node)
	}
	if err != nil {
		answer = object{"Error": err.Error()}
	}
	json.NewEncoder(w).Encode(answer)
}

// startNPUExtender gives its entry in the scheduler's configuration.
func startNPUExtender() object {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go http.Serve(listener, http.HandlerFunc(npuExtender))
	var managed []object
	for _, name := range npuResources {
		managed = append(managed, object{"name": name})
	}
	return object{
		"urlPrefix": "http://" + listener.Addr().String(), "filterVerb": "filter", "bindVerb": "bind",
		"nodeCacheCapable": true, "managedResources": managed, "httpTimeout": "60s",
	}
}
