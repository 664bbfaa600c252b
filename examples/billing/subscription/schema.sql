-- The billing tables, for SQLite and PostgreSQL. The store adds its own columns and tables.
CREATE TABLE IF NOT EXISTS subscriptions (
    id             text PRIMARY KEY,
    state          text NOT NULL,
    price          bigint NOT NULL,           -- cents for each period
    payment_method text NOT NULL,             -- empty if there is none
    trial          boolean NOT NULL,          -- whether it began with a trial
    period_end     bigint NOT NULL,           -- Unix milliseconds; during a trial, the trial's end
    invoice        integer NOT NULL DEFAULT 0 -- the number of the latest invoice
);

CREATE TABLE IF NOT EXISTS invoices (
    subscription   text NOT NULL REFERENCES subscriptions,
    number         integer NOT NULL,
    amount         bigint NOT NULL,
    status         text NOT NULL DEFAULT 'open', -- open, paid or void
    attempts       integer NOT NULL DEFAULT 0,
    payment_method text NOT NULL DEFAULT '',     -- that of the latest attempt
    charge         text NOT NULL DEFAULT '',     -- the provider's id for the latest attempt, once it has answered
    PRIMARY KEY (subscription, number)
);
