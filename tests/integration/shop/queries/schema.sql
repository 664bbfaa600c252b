CREATE TABLE orders (
    id    bigint PRIMARY KEY,
    state text NOT NULL DEFAULT 'Cart'
);

-- The unique constraint is deferred, so that a test can make a commit fail.
CREATE TABLE payments (
    order_id bigint NOT NULL REFERENCES orders,
    cents    bigint NOT NULL CHECK (cents > 0),
    UNIQUE (order_id) DEFERRABLE INITIALLY DEFERRED
);
