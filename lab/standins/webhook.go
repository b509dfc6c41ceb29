package main

// What Volcano's and HAMi's admission webhooks share: a certificate, the API server's trust in it, and a server.

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"time"
)

type handler func(request object) object

// storeCertificate makes a Secret with a self-signed certificate for host, unless there is one.
func storeCertificate(namespace, secret, host, authorityKey string) {
	secrets := "/api/v1/namespaces/" + namespace + "/secrets"
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(err)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	data := object{authorityKey: public, "tls.crt": public, "tls.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})}
	retry(func() error {
		if api("GET", secrets+"/"+secret, nil, nil) == nil {
			return nil
		}
		return api("POST", secrets, object{"metadata": object{"name": secret}, "data": data}, nil)
	})
}

func trust(kind, name string, authority []byte) {
	path := "/apis/admissionregistration.k8s.io/v1/" + kind + "webhookconfigurations/" + name
	retry(func() error {
		var configuration object
		if err := api("GET", path, nil, &configuration); err != nil {
			return err
		}
		for _, hook := range configuration["webhooks"].([]any) {
			hook.(object)["clientConfig"].(object)["caBundle"] = authority
		}
		return api("PUT", path, configuration, nil)
	})
}

// admit allows every object, with the JSON patch that edit gives.
func admit(edit func(item object) []object) handler {
	return func(review object) object {
		request := review["request"].(object)
		response := object{"uid": request["uid"], "allowed": true}
		item, _ := request["object"].(object)
		if patch := edit(item); patch != nil {
			response["patch"], _ = json.Marshal(patch)
			response["patchType"] = "JSONPatch"
		}
		return object{"apiVersion": review["apiVersion"], "kind": "AdmissionReview", "response": response}
	}
}

func serveTLS(address, certificate, key string, routes map[string]handler) {
	for path, handle := range routes {
		http.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			var request object
			json.NewDecoder(r.Body).Decode(&request)
			w.Header().Set("Content-Type", "application/json")
			json.NewEncoder(w).Encode(handle(request))
		})
	}
	go func() { must(http.ListenAndServeTLS(address, certificate, key, nil)) }()
	idle()
}
