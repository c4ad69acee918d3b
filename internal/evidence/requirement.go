package evidence

import "fmt"

// Requirement is the verdict that a turn must reach.
type Requirement string

// The values of the evidence.require setting.
const (
	RequireAuto     Requirement = "auto"
	RequireVerified Requirement = "verified"
	RequireObserved Requirement = "observed"
	RequireNone     Requirement = "none"
)

// ParseRequirement reads a requirement as a flag or the config spells it.
func ParseRequirement(s string) (Requirement, error) {
	switch q := Requirement(s); q {
	case RequireAuto, RequireVerified, RequireObserved, RequireNone:
		return q, nil
	}
	return "", fmt.Errorf("unknown requirement %q: use auto, verified, observed or none", s)
}

// Meets reports whether the verdict is good enough for q. The empty requirement is auto.
func (r Result) Meets(q Requirement) bool {
	looked := r.Verdict == Observed || r.Verdict == NotFound
	switch {
	case q == RequireNone, r.Verdict == Verified:
		return true
	case q == RequireObserved:
		return looked
	case q == RequireAuto, q == "":
		return looked && r.NothingToCite
	}
	return false
}

// NeedsRepair reports whether the model should be asked to try again. NOT FOUND is never
// repaired, since pressing a model that found nothing invites it to invent something.
func (r Result) NeedsRepair(q Requirement) bool {
	return !r.Meets(q) && r.Verdict != NotFound
}
