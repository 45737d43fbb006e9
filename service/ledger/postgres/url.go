package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// parseURL reads a database URL in the same way for every command, and refuses
// the parts of it that the ledger would otherwise silently override.
func parseURL(url string) (*pgxpool.Config, error) {
	url = strings.TrimSpace(url)
	given, err := pgconn.ParseConfig(url) // It keeps as run-time parameters those that pgx and its pool take out.
	if err != nil {
		return nil, explainURL(err)
	}
	for name, value := range given.RuntimeParams {
		if err := checkParameter(strings.ToLower(name), value); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnfit, err)
		}
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, explainURL(err)
	}
	return config, nil
}

func checkParameter(name, value string) error {
	switch {
	case name == "options": // It holds further parameters, each as -c NAME=VALUE or --NAME=VALUE.
		for option := range strings.FieldsSeq(value) {
			name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(option, "--"), "-c"), "=")
			if err := checkParameter(strings.ReplaceAll(strings.ToLower(name), "-", "_"), value); err != nil {
				return err
			}
		}
	case name == "pool_max_conns":
		return errors.New("the database URL sets pool_max_conns; use --database-pool of `serve` instead")
	case name == "default_query_exec_mode":
		return errors.New("the database URL sets default_query_exec_mode; leave it out, and behind PgBouncer give `serve` --pgbouncer")
	case name == "synchronous_commit" && (value == "on" || value == "remote_apply"):
	case slices.ContainsFunc(pins, func(p pin) bool { return p.name == name }):
		return fmt.Errorf("the database URL sets %s, which the ledger sets for its own sessions; leave it out", name)
	}
	return nil
}

// explainURL names what is wrong with a URL, and repeats none of its text, which may hold a password.
func explainURL(err error) error {
	const advice = "the database URL is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE; write any of @ : / ? # % in a password as %XX"
	parse, ok := errors.AsType[*pgconn.ParseConfigError](err)
	if !ok {
		return fmt.Errorf("%w: %s", ErrUnfit, advice)
	}
	withoutURL := *parse
	withoutURL.ConnString = ""
	_, cause, _ := strings.Cut(withoutURL.Error(), ": ")
	if strings.HasPrefix(cause, "failed to parse") { // The rest of these messages quotes the URL.
		return fmt.Errorf("%w: %s", ErrUnfit, advice)
	}
	return fmt.Errorf("%w: the database URL cannot be used: %s", ErrUnfit, cause)
}
