package gateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"spoor/internal/record"
)

func (g *Gateway) getHealth(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, object{"ok": true, "status": "live"})
}

// getReadiness needs no token, so its reasons are fixed words that name no path.
func (g *Gateway) getReadiness(w http.ResponseWriter, r *http.Request) {
	status, failing, reasons := http.StatusOK, []string{}, []string{}
	note := func(part, reason string) {
		status, failing, reasons = http.StatusServiceUnavailable, append(failing, part), append(reasons, reason)
	}
	if g.scheduler.IsStopping() {
		note("stopping", "the gateway is stopping")
	}
	if err := g.store.Ready(r.Context()); err != nil {
		trouble := record.Trouble("the store cannot be used; `spoor doctor` says why")
		errors.As(err, &trouble)
		note("store", string(trouble))
	}
	writeJSON(w, status, object{"ready": len(failing) == 0, "failing": failing, "reasons": reasons, "uptimeMs": time.Since(g.started).Milliseconds()})
}

// checkStore looks for damage that no request has met yet.
func (g *Gateway) checkStore(ctx context.Context) {
	if err := g.store.Check(ctx); err != nil && ctx.Err() == nil {
		g.logger.Error("the record failed its check", "error", err.Error())
	}
}
