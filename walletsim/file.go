package walletsim

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"safeledger/internal/yamlfile"
	"safeledger/walletsim/faulty"
	"safeledger/walletsim/internal/wire"
)

// file is the YAML form of a Config.
type file struct {
	Seed       uint64        `yaml:"seed,omitempty"`
	Accounts   []fileAccount `yaml:"accounts"`
	Blocked    []string      `yaml:"blocked,omitempty"`
	Abandon    bool          `yaml:"abandon,omitempty"`
	Defect     string        `yaml:"defect,omitempty"`
	Latency    time.Duration `yaml:"latency,omitempty"`
	V1Only     bool          `yaml:"v1-only,omitempty"`
	AuthHeader string        `yaml:"auth-header,omitempty"`
	TLSCert    string        `yaml:"tls-cert,omitempty"`
	TLSKey     string        `yaml:"tls-key,omitempty"`
	Legacy     fileLegacy    `yaml:"legacy,flow"`
	Faults     []fileFault   `yaml:"faults,omitempty"`
}

type fileAccount struct {
	No       string `yaml:"number"`
	Currency string `yaml:"currency"`
	Balance  int64  `yaml:"balance"`
	Blocked  bool   `yaml:"blocked,omitempty"`
}

type fileLegacy struct {
	Rate   float64 `yaml:"rate"`
	TopUps float64 `yaml:"top-ups"`
	Min    int64   `yaml:"min"`
	Max    int64   `yaml:"max"`
}

type fileFault struct {
	ID        int            `yaml:"id"`
	Kind      string         `yaml:"fault"`
	Share     yamlfile.Share `yaml:"share"`
	Operation string         `yaml:"operation,omitempty"`
	Delay     time.Duration  `yaml:"delay,omitempty"`
	Account   string         `yaml:"account,omitempty"`
	Rate      float64        `yaml:"rate,omitempty"`
}

// Validate implements yamlfile.Validator.
func (f *file) Validate(root yamlfile.Field) {
	for i := range f.Accounts {
		a := &f.Accounts[i]
		yamlfile.Default(root.Key("accounts").Item(i).Key("currency"), &a.Currency, "EUR")
		a.Currency = strings.ToUpper(a.Currency)
	}
	for i := range f.Faults {
		at := root.Key("faults").Item(i)
		yamlfile.Default(at.Key("id"), &f.Faults[i].ID, i)
		f.Faults[i].Validate(at)
	}
}

// Validate implements yamlfile.Validator.
func (f *fileFault) Validate(at yamlfile.Field) {
	yamlfile.Default(at.Key("share"), &f.Share, 1)
	yamlfile.OneOf(at.Key("fault"), &f.Kind, faulty.Kinds()...)
	if f.Operation != "" {
		yamlfile.OneOf(at.Key("operation"), &f.Operation, wire.APIOpNames...)
	}
	if (f.Kind == Latency || f.Kind == LateLanding || f.Kind == ShortHolds) && f.Delay == 0 {
		at.Key("delay").Errorf("%s needs a delay", f.Kind)
	}
}

// ParseFault reads one fault as a file would list it, such as
// "{fault: wallet.lose-reply, share: 5%}". index is its default ID.
func ParseFault(text string, index int) (Fault, error) {
	f := fileFault{ID: index}
	err := yamlfile.Decode("--fault", []byte(text), &f)
	return f.fault(), err
}

func (f fileFault) fault() Fault {
	return Fault{ID: f.ID, Kind: f.Kind, Share: cmp.Or(float64(f.Share), faulty.Never), Operation: f.Operation, Delay: f.Delay, Account: f.Account, Rate: f.Rate}
}

func (c Config) file() file {
	f := file{
		Seed: c.Seed, Blocked: c.Conditions.Blocked, Abandon: c.Abandon, Defect: c.Defect, Latency: c.Latency,
		V1Only: c.V1Only, AuthHeader: c.AuthHeader, TLSCert: c.TLSCert, TLSKey: c.TLSKey,
		Legacy: fileLegacy{c.Conditions.LegacyRate, c.Conditions.TopUpRate, c.Conditions.LegacyMin, c.Conditions.LegacyMax},
	}
	for _, a := range c.Accounts {
		f.Accounts = append(f.Accounts, fileAccount(a))
	}
	for _, x := range c.Conditions.Faults {
		f.Faults = append(f.Faults, fileFault{x.ID, x.Kind, yamlfile.Share(max(0, cmp.Or(x.Share, 1))), x.Operation, x.Delay, x.Account, x.Rate})
	}
	return f
}

func (f *file) config() Config {
	c := Config{
		Seed: f.Seed, Abandon: f.Abandon, Defect: f.Defect, Latency: f.Latency,
		V1Only: f.V1Only, AuthHeader: f.AuthHeader, TLSCert: f.TLSCert, TLSKey: f.TLSKey,
		Conditions: Conditions{
			Blocked: f.Blocked, LegacyRate: f.Legacy.Rate, TopUpRate: f.Legacy.TopUps,
			LegacyMin: f.Legacy.Min, LegacyMax: f.Legacy.Max,
		},
	}
	for _, a := range f.Accounts {
		c.Accounts = append(c.Accounts, Account(a))
	}
	for _, x := range f.Faults {
		c.Conditions.Faults = append(c.Conditions.Faults, x.fault())
	}
	return c
}

// Defaults is what `walletsim serve` runs without flags or a file: three funded accounts, no
// faults and no legacy debiters.
func Defaults() Config {
	c := Config{Conditions: Conditions{LegacyMin: 100, LegacyMax: 5000}}
	for _, no := range []string{"A", "B", "C"} {
		c.Accounts = append(c.Accounts, Account{No: no, Currency: "EUR", Balance: 50_000})
	}
	return c
}

// ReadFile reads a Config. What the file leaves out is as in Defaults.
func ReadFile(path string) (Config, error) {
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	f := Defaults().file()
	err = yamlfile.Decode(path, data, &f)
	return f.config(), err
}

// WriteFile writes a file that ReadFile reads back to the same Config.
func (c Config) WriteFile(path string) error {
	data, err := yaml.Marshal(c.file())
	if err == nil {
		err = os.WriteFile(path, data, 0o600) // it may hold the auth header
	}
	if err != nil {
		return fmt.Errorf("writing the wallet's configuration: %w", err)
	}
	return nil
}
