// Command billing serves subscriptions over HTTP. README.md shows how to use it.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/examples/billing/subscription"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

var (
	listen          = flag.String("listen", "127.0.0.1:8080", "the `address` of the API")
	database        = flag.String("db", "billing.db", "a SQLite `file`, or a postgres:// URL")
	providerURL     = flag.String("provider", "", "the payment provider's `URL` (default: a stand-in at /provider)")
	providerTimeout = flag.Duration("provider-timeout", 10*time.Second, "how long to wait for the provider's answer")
	lease           = flag.Duration("lease", 30*time.Second, "how long a crashed replica keeps its jobs")
	day             = flag.Duration("day", 24*time.Hour, "the length of a billing day; try 1s")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		_, _ = fmt.Fprintln(os.Stderr, "billing:", err)
		os.Exit(1)
	}
}

func run() error {
	if err := checkFlags(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	db, dialect, err := openDatabase(*database)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	self := "http://" + listener.Addr().String()

	mux := http.NewServeMux()
	client := provider.Client{URL: *providerURL, Timeout: *providerTimeout}
	if client.URL == "" {
		standIn := provider.NewStandIn(2*time.Second, func() string { return self + "/webhooks" })
		defer standIn.Close()
		mux.Handle("/provider/", http.StripPrefix("/provider", standIn))
		client.URL = self + "/provider"
	}
	config := subscription.Config{DB: db, Dialect: dialect, Provider: client, Day: *day}
	subscriptions, err := subscription.Open(ctx, config, sqlstore.WithJobLease(*lease))
	if err != nil {
		return fmt.Errorf("cannot set up the store: %w", err)
	}
	mux.Handle("/", newAPI(subscriptions))

	// Run fires time-outs and runs jobs. Once ctx has ended, it returns when its jobs have stopped.
	var background sync.WaitGroup
	background.Go(func() { subscriptions.Run(ctx) })
	slog.Info("listening", "url", self)
	err = serve(ctx, listener, mux)
	stop()
	background.Wait()
	return err
}

func checkFlags() error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q: see -help", flag.Arg(0))
	case *day < time.Millisecond || *day > 24*time.Hour:
		return errors.New("-day must be from 1ms to 24h")
	case *providerURL != "" && !strings.HasPrefix(*providerURL, "http://") && !strings.HasPrefix(*providerURL, "https://"):
		return errors.New("-provider must be an http:// or https:// URL")
	}
	return nil
}

func openDatabase(source string) (*sql.DB, sqlstore.Dialect, error) {
	driver, dialect := "pgx", sqlstore.PostgreSQL
	if !strings.HasPrefix(source, "postgres://") && !strings.HasPrefix(source, "postgresql://") {
		if source == "" || strings.Contains(source, "://") || strings.ContainsAny(source, "=?") {
			return nil, dialect, errors.New("-db must be a file name, or a postgres:// URL")
		}
		driver, dialect = "sqlite", sqlstore.SQLite
		source += "?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)"
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, dialect, err
	}
	db.SetMaxOpenConns(20)
	db.SetMaxIdleConns(20)
	return db, dialect, nil
}

// serve answers requests until ctx ends, and then waits for those that have begun.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	const limit = 30 * time.Second
	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: limit, IdleTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return server.Shutdown(grace)
}
