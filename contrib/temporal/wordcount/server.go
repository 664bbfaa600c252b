package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// serverFlags say how to connect to Temporal.
type serverFlags struct {
	Address   string `default:"127.0.0.1:7233" help:"The Temporal server."`
	Namespace string `default:"default" help:"Its namespace."`
	Queue     string `default:"wordcount" help:"The task queue."`
	TLS       bool   `name:"tls" help:"Use TLS. Each flag below turns it on too."`
	CA        string `name:"tls-ca" placeholder:"FILE" help:"Trust these PEM certificates, and not the system's."`
	Cert      string `name:"tls-cert" placeholder:"FILE" and:"pair" help:"This client's certificate."`
	Key       string `name:"tls-key" placeholder:"FILE" and:"pair" help:"Its private key."`
	APIKey    string `name:"api-key" env:"TEMPORAL_API_KEY" help:"An API key. Other users can see a flag, so prefer the variable."`
}

func (s serverFlags) dial(ctx context.Context) (connection client.Client, err error) {
	if s.Queue == "" {
		return nil, errors.New("--queue must name a task queue")
	}
	warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	options := client.Options{HostPort: s.Address, Namespace: s.Namespace, Logger: log.NewStructuredLogger(warnings)}
	if s.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(s.APIKey)
	}
	if s.TLS || s.CA != "" || s.Cert != "" || s.APIKey != "" {
		options.ConnectionOptions.TLS, err = s.tlsConfig()
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	connection, err = client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the Temporal server at %s: %w", s.Address, err)
	}
	return connection, nil
}

func (s serverFlags) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if s.CA != "" {
		text, err := os.ReadFile(s.CA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		found := config.RootCAs.AppendCertsFromPEM(text)
		if !found {
			return nil, fmt.Errorf("%s holds no PEM certificate", s.CA)
		}
	}
	if s.Cert != "" {
		pair, err := tls.LoadX509KeyPair(s.Cert, s.Key)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
