package main

import (
	"errors"
	"fmt"
	"os"

	"safeledger/internal/outdir"
	"safeledger/invariants/verdict"
)

var (
	errViolation    = errors.New("a check failed")
	errInconclusive = errors.New("inconclusive")
)

// The exit codes.
const (
	exitPass           = 0
	exitViolation      = 1
	exitBadInput       = 2
	exitInconclusive   = 3
	exitHarnessFailure = 4
)

// inputError is an error in the command line or in a file that the user gave.
type inputError struct{ error }

// childExitError is the exit code of a child process that has done the command's work and printed all that
// there is to say.
type childExitError int

func (code childExitError) Error() string { return fmt.Sprint("exit code ", int(code)) }

// badInput marks err, if there is one, as an inputError.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

// conclude is what a judging command returns once it has printed its verdict.
func conclude(v verdict.Verdict) error {
	switch v {
	case verdict.Fail:
		return errViolation
	case verdict.Inconclusive:
		return errInconclusive
	default:
		return nil
	}
}

func exitCode(err error) int {
	if code, fromChild := errors.AsType[childExitError](err); fromChild {
		return int(code)
	}
	switch {
	case err == nil:
		return exitPass
	case errors.Is(err, errViolation):
		return exitViolation
	case errors.Is(err, errInconclusive):
		return exitInconclusive
	}
	fmt.Fprintln(os.Stderr, "ledgerlab:", err)
	if errors.As(err, new(inputError)) || errors.Is(err, outdir.ErrForeign) {
		return exitBadInput
	}
	return exitHarnessFailure
}
