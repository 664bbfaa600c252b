version: "2"
sql:
  - engine: postgresql
    schema: schema.sql
    queries: payments.sql
    gen:
      go:
        package: queries
        sql_package: pgx/v5
        out: .
