package history

// Upgrade is what the faults service.upgrade and service.rollback do not show of a run that had them.
type Upgrade struct {
	// FromPrevious is set if the run began on a previous release. Otherwise one binary played both parts.
	FromPrevious bool `json:"fromPrevious,omitempty"`
	// Refusal is what the previous release said of the new schema, if it would not run on it. No instance was then rolled back.
	Refusal string `json:"refusal,omitempty"`
}
