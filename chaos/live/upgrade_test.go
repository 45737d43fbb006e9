package live_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"safeledger/chaos/live"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
	"safeledger/scenarios/fault"
)

// released is the commit of the last release.
const released = "77455a7"

// buildService builds the service from the module in dir.
func buildService(t *testing.T, dir string, flags ...string) string {
	t.Helper()
	bin := filepath.Join(t.TempDir(), "safeledger")
	build := exec.CommandContext(t.Context(), "go", append(append([]string{"build", "-ldflags=-s -w", "-buildvcs=false", "-o", bin}, flags...), "./cmd/safeledger")...)
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return bin
}

// upgradeTo runs the catalogue's upgrade, and returns the previous binary's refusal of the new schema, if there was one.
func upgradeTo(t *testing.T, o live.Options) (refusal string) {
	t.Helper()
	if _, err := scratchdb.Binaries(t.Context()); err != nil {
		testkit.PostgresImage(t)
	}
	return judged(t, "upgrade", fault.Live, live.Builder(o)).Upgrade.Refusal
}

func TestUpgradesAndRollbacksKeepTheMoney(t *testing.T) {
	t.Run("to a further migration and back", upgradeToAFurtherMigration)
	t.Run("from the last release", upgradeFromTheLastRelease)
}

func upgradeToAFurtherMigration(t *testing.T) {
	t.Parallel()
	migrations, err := filepath.Abs("../../service/ledger/postgres/migrations")
	testkit.Must(t, err)
	later, overlay := filepath.Join(t.TempDir(), "later.sql"), filepath.Join(t.TempDir(), "overlay.json")
	testkit.Must(t, os.WriteFile(later, []byte("-- +goose Up\nALTER TABLE payment ADD COLUMN note text NOT NULL DEFAULT '';\n"), 0o600))
	text, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(migrations, "09999_later.sql"): later}})
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(overlay, text, 0o600))
	o := live.Options{ServiceBin: buildService(t, "../..", "-overlay="+overlay)}
	o.PreviousBin, o.WalletBin = testkit.Binaries(t)
	testkit.Equal(t, "the refusal", upgradeTo(t, o), "")
}

func upgradeFromTheLastRelease(t *testing.T) {
	t.Parallel()
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	if output, err := exec.CommandContext(t.Context(), "git", "-C", "../..", "archive", "-o", archive, released).CombinedOutput(); err != nil {
		t.Skipf("this checkout does not have the last release: %v: %s", err, output)
	}
	testkit.Must(t, exec.CommandContext(t.Context(), "tar", "-xf", archive, "-C", source).Run())
	o := live.Options{PreviousBin: buildService(t, source)}
	o.ServiceBin, o.WalletBin = testkit.Binaries(t)
	if refusal := upgradeTo(t, o); !strings.Contains(refusal, "this release knows 2") {
		t.Errorf("it came before rollbacks, and yet its refusal of the new schema is %q", refusal)
	}
}
