package postgres

import "github.com/jackc/pgx/v5"

// Table lets a test explain what a search really reads, and Untuned is the settings that it runs under.
func (f Search) Table() (string, pgx.NamedArgs) { return f.table() }

const Untuned = untuned
