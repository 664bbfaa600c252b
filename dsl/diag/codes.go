package diag

// Code names a kind of finding. Codes are stable: tools may match on them.
type Code string

// Errors. docs/diagnostics.md explains each.
const (
	Encoding        Code = "encoding"
	NoMachine       Code = "no-machine"
	Limit           Code = "limit"
	Syntax          Code = "syntax"
	Misplaced       Code = "misplaced"
	UnknownName     Code = "unknown-name"
	DuplicateName   Code = "duplicate-name"
	InvalidName     Code = "invalid-name"
	InvalidImport   Code = "invalid-import"
	InvalidType     Code = "invalid-type"
	InvalidDuration Code = "invalid-duration"
	InvalidArc      Code = "invalid-arc"
	MissingInitial  Code = "missing-initial"
	InvalidInitial  Code = "invalid-initial"
	GroupCycle      Code = "group-cycle"
	MissingPair     Code = "missing-pair"
	DuplicatePair   Code = "duplicate-pair"
	HookSignature   Code = "hook-signature"
	TimeoutPayload  Code = "timeout-payload"
	TimeoutRejected Code = "timeout-rejected"
	InvalidJob      Code = "invalid-job"
	JobRejected     Code = "job-rejected"
	AlwaysCycle     Code = "always-cycle"
	HookArgument    Code = "hook-argument"
	SelfTarget      Code = "self-target"
	InvalidTarget   Code = "invalid-target"
	GoNameClash     Code = "go-name-clash"
	StoredNameClash Code = "stored-name-clash"
	StrictOtherwise Code = "strict-otherwise"
	StaleOutput     Code = "stale-output"
)

// Warnings, which strict checking makes errors.
const (
	UnreachableState Code = "unreachable-state"
	DeadEnd          Code = "dead-end"
	UnusedEvent      Code = "unused-event"
	UnusedRule       Code = "unused-rule"
	UnusedImport     Code = "unused-import"
	UnusedHook       Code = "unused-hook"
	UnreachableGuard Code = "unreachable-guard"
	DeferredForever  Code = "deferred-forever"
	RegionConflict   Code = "region-conflict"
	OverriddenRule   Code = "overridden-rule"
)

// Warnings about a file that is imported.
const (
	NotImported    Code = "not-imported"
	ChangedMeaning Code = "changed-meaning"
	Guessed        Code = "guessed"
)

func (c Code) severity() Severity {
	switch c {
	case UnreachableState, DeadEnd, UnusedEvent, UnusedRule, UnusedImport, UnusedHook,
		UnreachableGuard, DeferredForever, RegionConflict, OverriddenRule, NotImported, ChangedMeaning, Guessed:
		return Warning
	default:
		return Error
	}
}
