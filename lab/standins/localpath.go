package main

// local-path-provisioner. As the real one does, it stops at once without its settings, and makes and removes each
// volume's folder with a helper pod. Of helperPod.yaml it reads only the image.

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"time"
)

const (
	localPathName = "rancher.io/local-path"
	volumes       = "/api/v1/persistentvolumes"
	selectedNode  = "volume.kubernetes.io/selected-node"
	provisionedBy = "pv.kubernetes.io/provisioned-by"
)

// stored is a claim or a volume.
type stored struct {
	Metadata struct {
		Name, Namespace, UID, DeletionTimestamp string
		Annotations                             map[string]string
	}
	Spec struct {
		StorageClassName string
		AccessModes      []string
		Resources        struct{ Requests object }
		HostPath         struct{ Path string }
	}
	Status struct{ Phase string }
}

type localPath struct{ root, image, setup, teardown string }

// withHelper brings a helper pod one step further, and calls then once it has succeeded.
func (p localPath) withHelper(name, node, script, folder string, then func() error) error {
	pods := "/api/v1/namespaces/" + need("POD_NAMESPACE") + "/pods"
	var pod struct{ Status struct{ Phase string } }
	if api("GET", pods+"/"+name, nil, &pod) != nil {
		container := object{
			"name": "helper-pod", "image": p.image, "imagePullPolicy": "IfNotPresent", "command": []string{"sh", "-c", script},
			"env":          []object{{"name": "VOL_DIR", "value": folder}},
			"volumeMounts": []object{{"name": "data", "mountPath": path.Dir(folder)}},
		}
		data := object{"name": "data", "hostPath": object{"path": path.Dir(folder), "type": "DirectoryOrCreate"}}
		spec := object{"nodeName": node, "restartPolicy": "Never", "containers": []object{container}, "volumes": []object{data}}
		return api("POST", pods, object{"metadata": object{"name": name}, "spec": spec}, nil)
	}
	if pod.Status.Phase != "Succeeded" {
		return nil
	}
	if err := then(); err != nil {
		return err
	}
	return api("DELETE", pods+"/"+name, nil, nil)
}

func (p localPath) create(name string, claim stored) error {
	own, node, folder := claim.Metadata, claim.Metadata.Annotations[selectedNode], path.Join(p.root, name)
	here := object{"matchExpressions": []object{{"key": "kubernetes.io/hostname", "operator": "In", "values": []string{node}}}}
	volume := object{
		"metadata": object{"name": name, "annotations": object{provisionedBy: localPathName, selectedNode: node}},
		"spec": object{
			"storageClassName": claim.Spec.StorageClassName, "accessModes": claim.Spec.AccessModes,
			"capacity": claim.Spec.Resources.Requests, "persistentVolumeReclaimPolicy": "Delete",
			"claimRef":     object{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": own.Namespace, "name": own.Name, "uid": own.UID},
			"hostPath":     object{"path": folder, "type": "Directory"},
			"nodeAffinity": object{"required": object{"nodeSelectorTerms": []object{here}}},
		},
	}
	return p.withHelper("helper-pod-create-"+name, node, p.setup, folder, func() error { return api("POST", volumes, volume, nil) })
}

func (p localPath) remove(volume stored) error {
	name, node := volume.Metadata.Name, volume.Metadata.Annotations[selectedNode]
	forget := func() error { return api("DELETE", volumes+"/"+name, nil, nil) }
	return p.withHelper("helper-pod-delete-"+name, node, p.teardown, volume.Spec.HostPath.Path, forget)
}

func (p localPath) reconcile() error {
	var claims, made struct{ Items []stored }
	if err := api("GET", "/api/v1/persistentvolumeclaims", nil, &claims); err != nil {
		return err
	}
	if err := api("GET", volumes, nil, &made); err != nil {
		return err
	}
	for _, claim := range claims.Items {
		name, notes := "pvc-"+claim.Metadata.UID, claim.Metadata.Annotations
		due := claim.Status.Phase == "Pending" && notes["volume.kubernetes.io/storage-provisioner"] == localPathName && notes[selectedNode] != ""
		if due && !slices.ContainsFunc(made.Items, func(volume stored) bool { return volume.Metadata.Name == name }) {
			if err := p.create(name, claim); err != nil {
				return err
			}
		}
	}
	for _, volume := range made.Items {
		if own := volume.Metadata; volume.Status.Phase == "Released" && own.Annotations[provisionedBy] == localPathName && own.DeletionTimestamp == "" {
			if err := p.remove(volume); err != nil {
				return err
			}
		}
	}
	return nil
}

func localPathProvisioner(args []string) {
	var config struct{ NodePathMap []struct{ Paths []string } }
	must(json.Unmarshal([]byte(read(option(args, "config"))), &config))
	setting := func(key string) string {
		text, err := os.ReadFile(path.Join(need("CONFIG_MOUNT_PATH"), key))
		if err != nil {
			log.Fatalf("failed to start: its ConfigMap has no %s", key)
		}
		return string(text)
	}
	image := regexp.MustCompile(`image"?: *"?([^\s"]+)`).FindStringSubmatch(setting("helperPod.yaml"))[1]
	provisioner := localPath{config.NodePathMap[0].Paths[0], image, setting("setup"), setting("teardown")}
	go http.ListenAndServe(":"+need("HEALTH_PORT"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	go func() {
		for ; ; time.Sleep(3 * time.Second) {
			retry(provisioner.reconcile)
		}
	}()
	idle()
}
