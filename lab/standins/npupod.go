package main

// A pod, as Ascend's Volcano and device plugin read it.

import (
	"strconv"
	"strings"
)

const predicateTime = "predicate-time"

type owner struct {
	Kind, Name, UID string
	Controller      bool
}

type npuPod struct {
	Metadata struct {
		Name, Namespace, UID, DeletionTimestamp string
		Annotations                             map[string]string
		OwnerReferences                         []owner
	}
	Spec struct {
		NodeName     string
		NodeSelector map[string]string
		Containers   []struct {
			Resources struct{ Limits map[string]string }
		}
	}
}

func activePods(moreFields string) ([]npuPod, error) {
	var list struct{ Items []npuPod }
	err := api("GET", "/api/v1/pods?fieldSelector=status.phase!=Succeeded,status.phase!=Failed"+moreFields, nil, &list)
	return list.Items, err
}

func (p npuPod) path() string {
	return "/api/v1/namespaces/" + p.Metadata.Namespace + "/pods/" + p.Metadata.Name
}

// resource is the NPU resource that it asks for, if any.
func (p npuPod) resource() string {
	for _, name := range npuResources {
		if p.count(name) > 0 {
			return name
		}
	}
	return ""
}

func (p npuPod) count(resource string) (total int) {
	for _, container := range p.Spec.Containers {
		number, _ := strconv.Atoi(container.Resources.Limits[resource])
		total += number
	}
	return total
}

// chips gives the numbers in Volcano's annotation, which reads "Ascend910-0,Ascend910-1".
func (p npuPod) chips(resource string) (indexes []string) {
	for _, name := range strings.Split(p.Metadata.Annotations[resource], ",") {
		if _, index, found := strings.Cut(name, "-"); found {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// group is what its PodGroup stands for: its controller, or else itself.
func (p npuPod) group() owner {
	for _, reference := range p.Metadata.OwnerReferences {
		if reference.Controller {
			return reference
		}
	}
	return owner{Kind: "Pod", UID: p.Metadata.UID}
}
