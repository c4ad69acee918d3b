package gateway

import "net/http"

// mountViewer adds the web viewer's routes. Those wrapped in g.guard need a credential,
// and g.otherCredential may be set here to accept a browser's.
func (g *Gateway) mountViewer(*http.ServeMux) {}
