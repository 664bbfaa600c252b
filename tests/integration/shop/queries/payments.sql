-- name: AddPayment :exec
INSERT INTO payments (order_id, cents) VALUES ($1, $2);

-- name: ListPayments :many
SELECT * FROM payments ORDER BY order_id;
