package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

// bareService is enough for the SDK to connect.
type bareService struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (bareService) GetSystemInfo(context.Context, *workflowservice.GetSystemInfoRequest) (*workflowservice.GetSystemInfoResponse, error) {
	return &workflowservice.GetSystemInfoResponse{}, nil
}

func TestDialUsesTLSAndSendsItsCredentials(t *testing.T) {
	requests, service := make(chan *http.Request, 10), grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(service, bareService{})
	mock := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		service.ServeHTTP(w, r)
	}))
	mock.EnableHTTP2, mock.TLS = true, &tls.Config{ClientAuth: tls.RequestClientCert}
	mock.StartTLS()
	defer mock.Close()
	save := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	key, err := x509.MarshalPKCS8PrivateKey(mock.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certificate, address := save("CERTIFICATE", mock.Certificate().Raw), mock.Listener.Addr().String()

	_, err = serverFlags{Queue: "q", Address: address, APIKey: "secret"}.dial(t.Context())
	assert.ErrorContains(t, err, "certificate signed by unknown authority")
	assert.Empty(t, requests)

	connection, err := serverFlags{Queue: "q", Address: address, CA: certificate, Cert: certificate, Key: save("PRIVATE KEY", key), APIKey: "secret"}.dial(t.Context())
	require.NoError(t, err)
	connection.Close()
	request := <-requests
	assert.Equal(t, "Bearer secret", request.Header.Get("Authorization"))
	assert.Len(t, request.TLS.PeerCertificates, 1)

	mock.Close()
	_, err = serverFlags{Queue: "q", Address: address}.dial(t.Context())
	assert.ErrorContains(t, err, "cannot connect to the Temporal server at "+address)
}
