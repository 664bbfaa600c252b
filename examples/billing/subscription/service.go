// Package subscription is Stripe's subscription lifecycle, with each subscription in a row of a database.
// Start with subscription.fsm.
package subscription

//go:generate go tool fsmgen gen --strict subscription.fsm
//go:generate go tool fsmdraw -o subscription.svg subscription.fsm

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

//go:embed schema.sql
var schema string

var (
	// ErrInvalid is wrapped by the error for a value that is out of range.
	ErrInvalid = errors.New("invalid value")
	// ErrExists means that a subscription with this id has already been created.
	ErrExists = errors.New("the subscription already exists")
)

// Config says where a Service keeps its subscriptions, and who charges them.
type Config struct {
	DB       *sql.DB
	Dialect  sqlstore.Dialect
	Provider provider.Client
	// Day is 24 hours, unless you want to watch months go by.
	Day time.Duration
}

// Service holds the subscriptions. Any number of processes can run one on the same database.
type Service struct {
	*sqlstore.Store[string, State, Event]
	hooks hooks
}

func table(dialect sqlstore.Dialect) sqlstore.Table {
	return sqlstore.Table{
		Dialect: dialect, Name: "subscriptions", Key: "id", State: "state",
		Deadline: "deadline", Timeouts: "timeouts", Memory: "memory",
		Jobs: "subscription_jobs", Log: "subscription_log", EventIDs: "subscription_event_ids",
	}
}

// Open creates any tables that are missing. Nothing is renewed or charged until you call Run.
func Open(ctx context.Context, config Config, options ...sqlstore.Option) (*Service, error) {
	h := hooks{config}
	build := func(s State) (*Machine, error) { return Restore(h, s) }
	options = append(options, sqlstore.WithEventIDRetention(30*24*time.Hour), sqlstore.WithLogRetention(10*365*24*time.Hour))
	store, err := sqlstore.New[string](config.DB, table(config.Dialect), build, options...)
	if err != nil {
		return nil, err
	}
	create := schema
	if config.Dialect == sqlstore.PostgreSQL {
		// Without a lock, CREATE TABLE IF NOT EXISTS can fail when replicas start at once.
		create = "SELECT pg_advisory_xact_lock(hashtext('billing schema'));" + schema
	}
	if _, err := config.DB.ExecContext(ctx, create); err != nil {
		return nil, err
	}
	if err := store.Migrate(ctx); err != nil {
		return nil, err
	}
	return &Service{Store: store, hooks: h}, nil
}

// Order asks for a new subscription. The caller chooses the ID, so a request that is sent twice cannot make two.
type Order struct {
	ID            string `json:"id"`
	Price         int64  `json:"price"`
	TrialDays     int    `json:"trial_days"`
	PaymentMethod string `json:"payment_method"`
}

// Create adds a subscription. Unless it has a trial, its first invoice is opened in the same transaction.
func (s *Service) Create(ctx context.Context, order Order) (State, error) {
	if err := order.check(); err != nil {
		return 0, err
	}
	_, state, err := s.Insert(ctx, func(ctx context.Context, initial State) (string, error) {
		const insert = `INSERT INTO subscriptions (id, state, price, payment_method, trial, period_end)
			VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING id`
		trialEnd := sqlstore.Now(ctx).Add(s.hooks.days(order.TrialDays)).UnixMilli()
		row := sqlstore.Tx(ctx).QueryRowContext(ctx, insert, order.ID, initial, order.Price, order.PaymentMethod, order.TrialDays > 0, trialEnd)
		var id string
		err := row.Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return "", ErrExists
		}
		return id, err
	})
	return state, err
}

func (o Order) check() error {
	if o.Price <= 0 {
		return fmt.Errorf("%w: price must be a positive number of cents", ErrInvalid)
	}
	if o.TrialDays < 0 || o.TrialDays > maxTrialDays {
		return fmt.Errorf("%w: trial_days must be from 0 to %d", ErrInvalid, maxTrialDays)
	}
	if o.TrialDays == 0 && o.PaymentMethod == "" {
		return fmt.Errorf("%w: a subscription without a trial needs a payment_method", ErrInvalid)
	}
	if o.PaymentMethod != "" {
		if err := CheckID("payment_method", o.PaymentMethod); err != nil {
			return err
		}
	}
	return CheckID("id", o.ID)
}

var idPattern = regexp.MustCompile(`^[\w-]{1,64}$`)

// CheckID returns an error that names the field, unless value can be the id of a subscription or a payment method.
func CheckID(field, value string) error {
	if !idPattern.MatchString(value) {
		return fmt.Errorf("%w: %s must be 1 to 64 letters, digits, _ or -", ErrInvalid, field)
	}
	return nil
}
