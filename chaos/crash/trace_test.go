package crash

import (
	"encoding/json"
	"strings"
	"testing"

	"safeledger/internal/testkit"
)

func traceOf(functions ...string) Trace {
	return Trace("panic: oops\n\ngoroutine 7 [running, synctest bubble 1]:\n" + strings.Join(functions, "\n\tfile.go:1\n") + "\n\tfile.go:1\n")
}

const (
	inService = "safeledger/service/followup.(*item).refund(0x1, {0x2, 0x3})"
	inWallet  = "safeledger/walletsim.(*Wallet).ServeHTTP(0x1)"
)

func TestTheInnermostFunctionOfTheProjectIsBlamed(t *testing.T) {
	const passedOn, panicked = "safeledger/chaos/sim.serve.func1()", "panic({0x1?, 0x2?})"
	for name, c := range map[string]struct {
		trace Trace
		want  bool
	}{
		"the service":                         {traceOf(inService), true},
		"a library that the service called":   {traceOf("strings.Repeat(...)", inService), true},
		"a goroutine that the service began":  {traceOf("sync.f()", "created by safeledger/service.(*Service).Start in goroutine 1"), true},
		"the service, passed on by the world": {traceOf(passedOn, panicked, inService), true},
		"the wallet, called by the service":   {traceOf(passedOn, panicked, inWallet, inService), false},
		"another goroutine's stack":           {traceOf("main.main()") + "\ngoroutine 8 [running]:\n" + inService, false},
		"no stack":                            {"", false},
	} {
		testkit.Equal(t, name, c.trace.InService(), c.want)
	}
}

func TestACrashIsFoundInTheLogOfARealProcess(t *testing.T) {
	const ordinary = `{"msg":"nothing to panic about"}` + "\n"
	recovered, err := json.Marshal(map[string]any{"msg": "http: panic serving 127.0.0.1:1: " + traceOf(inService)})
	testkit.Must(t, err)
	for log, want := range map[string]bool{ordinary: false, ordinary + string(traceOf(inService)): true, ordinary + string(recovered): true} {
		trace, err := InLog(strings.NewReader(log))
		testkit.Must(t, err)
		testkit.Equal(t, log, trace.InService(), want)
	}
}

func TestOnlyRunsThatHaveNotEndedAreSuspects(t *testing.T) {
	suspects, _ := readNotes(strings.NewReader(`{"Began":1,"Suspect":{"Scenario":"a"}} {"Began":2,"Suspect":{"Scenario":"b"}} {"Ended":1} {"Beg`))
	if len(suspects) != 1 || suspects[0].Scenario != "b" {
		t.Errorf("got %+v", suspects)
	}
}
