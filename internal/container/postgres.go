package container

import (
	"cmp"
	"fmt"
	"os"
)

// PostgresPort is where PostgreSQL listens in its container.
const PostgresPort = 5432

// PostgresImage picks the image: the one given, or else that of the variable
// LEDGERLAB_POSTGRES_IMAGE, or else the one that `make postgres-image` builds.
// It fails if Docker does not have it.
func (g *Group) PostgresImage(given string) (string, error) {
	image := cmp.Or(given, os.Getenv("LEDGERLAB_POSTGRES_IMAGE"), "safeledger-postgres:local")
	if _, err := g.pool.Client.InspectImage(image); err != nil {
		return "", fmt.Errorf("find the PostgreSQL image %s: %w; run `make postgres-image`, or pull the official one and name it in LEDGERLAB_POSTGRES_IMAGE", image, err)
	}
	return image, nil
}

// startPostgresScript needs only what the official image has too: a shell, the user
// postgres, and the server's programs on PATH.
const startPostgresScript = `set -e
if [ ! -e "$PGDATA/ready" ]; then
	rm -rf "$PGDATA"
	if [ -n "$PRIMARY" ]; then
		pg_basebackup --dbname="$PRIMARY" --pgdata="$PGDATA" --write-recovery-conf --checkpoint=fast --no-sync
	else
		printf %s "$PGPASSWORD" >/tmp/password
		initdb --username=postgres --pwfile=/tmp/password --auth=scram-sha-256 --encoding=UTF8 --locale=C --no-sync
		printf 'host %s all all scram-sha-256\n' all replication >>"$PGDATA/pg_hba.conf"
	fi
	touch "$PGDATA/ready"
fi
exec postgres -h '*' "$@"`

// Postgres is a server that makes its cluster when it first starts: a new one,
// or, given a primary's URL, a standby of that.
func Postgres(image, password, primaryURL string, flags ...string) Spec {
	return Spec{
		Image: image, User: "postgres", Volume: "/tmp",
		Command: append([]string{"sh", "-c", startPostgresScript, "postgres"}, flags...),
		Env:     []string{"PGDATA=/tmp/data", "PGPASSWORD=" + password, "PRIMARY=" + primaryURL},
	}
}
