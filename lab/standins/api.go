package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

const account = "/var/run/secrets/kubernetes.io/serviceaccount/"

type object = map[string]any

var client = sync.OnceValue(func() *http.Client {
	authority, err := os.ReadFile(account + "ca.crt")
	must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	return &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
})

// api calls the API server through its Service, with the rights that the real manifest grants.
func api(method, path string, body, answer any) error {
	token, err := os.ReadFile(account + "token")
	must(err)
	var payload []byte
	if body != nil {
		payload, _ = json.Marshal(body)
	}
	url := "https://" + need("KUBERNETES_SERVICE_HOST") + ":" + need("KUBERNETES_SERVICE_PORT") + path
	request, _ := http.NewRequest(method, url, bytes.NewReader(payload))
	request.Header.Set("Authorization", "Bearer "+string(token))
	request.Header.Set("Content-Type", "application/json")
	if method == "PATCH" {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := client().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return fmt.Errorf("%s %s: %s", method, path, text)
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(text, answer)
}
