package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/gateway/api"
	"spoor/internal/record/event"
)

const (
	// heldName is the value that lists the held calls, so that any gateway on a store can take a decision.
	heldName           = "approvals.1"
	heldPoll           = 200 * time.Millisecond
	maxApprovalSeconds = 3600
)

// heldCall points to a call in the record that waits for a decision.
type heldCall struct {
	ID, Session, Sender string
	Seq                 int64
	Tool                policy.Tool
	Expires             time.Time
	// Approved is nil until someone decides. Decider is "" for the owner.
	Approved *bool
	Decider  string
}

func heldIn(stored []byte) (calls []heldCall) {
	_ = json.Unmarshal(stored, &calls) // then each is refused when its time is up
	return calls
}

// updateHeld changes the list, and drops what a gateway that died has left in it.
func (g *Gateway) updateHeld(ctx context.Context, change func([]heldCall) []heldCall) error {
	return g.values.Update(ctx, heldName, func(old []byte) ([]byte, error) {
		return json.Marshal(change(slices.DeleteFunc(heldIn(old), func(c heldCall) bool { return time.Since(c.Expires) > time.Minute })))
	})
}

// approver holds each call for some seconds. With none it is nil, so that such a call is refused at once.
func (g *Gateway) approver(who caller, seconds float64) (door.Approver, error) {
	if seconds < 0 || seconds > maxApprovalSeconds {
		return nil, refuse(http.StatusBadRequest, "approvalSeconds is how long a call waits for a decision, from 0 to %d", maxApprovalSeconds)
	} else if seconds == 0 {
		return nil, nil
	}
	return func(ctx context.Context, call door.Held) (bool, policy.Principal) {
		held := g.awaitDecision(ctx, heldCall{
			ID: strings.ToLower(rand.Text()), Session: call.Session, Sender: who.Name(), Seq: call.Seq, Tool: call.Tool,
			Expires: time.Now().Add(config.Seconds(seconds)),
		})
		if held.Approved == nil || ctx.Err() != nil {
			return false, policy.Principal{}
		}
		return *held.Approved, policy.SenderOrOwner(held.Decider)
	}, nil
}

// awaitDecision lists a call until it is decided or its time is up, and returns it as it then stood.
func (g *Gateway) awaitDecision(ctx context.Context, call heldCall) heldCall {
	ctx, cancel := context.WithDeadline(ctx, call.Expires)
	defer cancel()
	id := call.ID // the poll may outlast the wait, when call is written
	isIt := func(c heldCall) bool { return c.ID == id }
	if g.updateHeld(ctx, func(calls []heldCall) []heldCall { return append(calls, call) }) == nil {
		undecided, stop := whileTrue(ctx, heldPoll, func() bool {
			stored, _ := g.values.Get(ctx, heldName) // a store that is away ends the turn
			return !slices.ContainsFunc(heldIn(stored), func(c heldCall) bool { return isIt(c) && c.Approved != nil })
		})
		<-undecided.Done()
		stop()
	}
	_ = g.updateHeld(context.WithoutCancel(ctx), func(calls []heldCall) []heldCall { // then it stays undecided
		if i := slices.IndexFunc(calls, isIt); i >= 0 {
			call = calls[i]
		}
		return slices.DeleteFunc(calls, isIt)
	})
	return call
}

// approvalRow is one entry of GET /v1/approvals.
type approvalRow struct {
	ID         string          `json:"id"`
	Session    string          `json:"session"`
	CallID     string          `json:"toolCallId"`
	Name       string          `json:"name"`
	Args       json.RawMessage `json:"args"`
	Expires    time.Time       `json:"expires"`
	MayApprove bool            `json:"mayApprove"`
}

// approvalsFor returns the calls that still wait, and that a caller may see. An id selects one of them.
func (g *Gateway) approvalsFor(ctx context.Context, who caller, id string) ([]approvalRow, error) {
	stored, err := g.values.Get(ctx, heldName)
	rows, approves := []approvalRow{}, g.host.Config.Current().Gateway.Auth.Senders[who.Name()].Approves
	for _, held := range heldIn(stored) {
		if id != "" && id != held.ID || held.Approved != nil || time.Now().After(held.Expires) || !who.IsOwner() && held.Sender != who.Name() {
			continue
		}
		call, err := g.waitingCall(ctx, held)
		if err != nil {
			return nil, recordFault(err)
		} else if call != nil {
			rows = append(rows, approvalRow{
				ID: held.ID, Session: who.shown(held.Session), CallID: call.ID, Name: call.Name, Args: call.Args, Expires: held.Expires.UTC(),
				MayApprove: who.IsOwner() || policy.MatchesAny(approves, held.Tool),
			})
		}
	}
	return rows, recordFault(err)
}

// waitingCall reads a held call from the record. It is nil if its turn has gone on, or has died.
func (g *Gateway) waitingCall(ctx context.Context, held heldCall) (call *event.ToolCall, _ error) {
	if holders, err := g.store.Holders(ctx, held.Session); len(holders) == 0 {
		return nil, err
	}
	for e, err := range g.store.Read(ctx, held.Session, held.Seq-1) {
		if err != nil || e.Seq > held.Seq {
			return nil, err
		}
		call, _ = e.Data.(*event.ToolCall)
	}
	return call, nil
}

func (g *Gateway) listApprovals(w http.ResponseWriter, r *http.Request, who caller) error {
	rows, err := g.approvalsFor(r.Context(), who, "")
	if err == nil {
		writeJSON(w, http.StatusOK, object{"approvals": rows})
	}
	return err
}

func (g *Gateway) decideApproval(w http.ResponseWriter, r *http.Request, who caller) error {
	var body api.DecisionBody
	if err := decodeStrictly(w, r, &body); err != nil {
		return err
	} else if body.Approved == nil {
		return refuse(http.StatusBadRequest, `approved is missing; send {"approved": true} or {"approved": false}`)
	}
	rows, err := g.approvalsFor(r.Context(), who, r.PathValue("id"))
	if err != nil {
		return err
	}
	decided := false
	for _, row := range rows {
		if *body.Approved && !row.MayApprove {
			return refuse(http.StatusForbidden, "only the gateway's owner may approve %s; ask them, or refuse the call", row.Name)
		}
		err = g.updateHeld(r.Context(), func(calls []heldCall) []heldCall {
			i := slices.IndexFunc(calls, func(c heldCall) bool { return c.ID == row.ID && c.Approved == nil })
			if decided = i >= 0; decided {
				calls[i].Approved, calls[i].Decider = body.Approved, who.Name()
			}
			return calls
		})
	}
	if err != nil {
		return recordFault(err)
	} else if !decided {
		return refuse(http.StatusNotFound, "no call waits under this id: it was decided, or its time ran out. /v1/approvals lists those that wait")
	}
	writeJSON(w, http.StatusOK, object{"ok": true})
	return nil
}
