package editor

import (
	"context"

	"github.com/coder/acp-go-sdk"
)

// The SDK wants these methods, which Initialize does not offer.

func lacking[T any](method string) (none T, _ error) { return none, acp.NewMethodNotFound(method) }

// Authenticate is not offered.
func (*Agent) Authenticate(context.Context, acp.AuthenticateRequest) (acp.AuthenticateResponse, error) {
	return lacking[acp.AuthenticateResponse](acp.AgentMethodAuthenticate)
}

// Logout is not offered.
func (*Agent) Logout(context.Context, acp.LogoutRequest) (acp.LogoutResponse, error) {
	return lacking[acp.LogoutResponse](acp.AgentMethodLogout)
}

// DeleteSession is not offered, so that tidying an editor's list removes no record.
func (*Agent) DeleteSession(context.Context, acp.DeleteSessionRequest) (acp.DeleteSessionResponse, error) {
	return lacking[acp.DeleteSessionResponse](acp.AgentMethodSessionDelete)
}

// SetSessionConfigOption is not offered.
func (*Agent) SetSessionConfigOption(context.Context, acp.SetSessionConfigOptionRequest) (acp.SetSessionConfigOptionResponse, error) {
	return lacking[acp.SetSessionConfigOptionResponse](acp.AgentMethodSessionSetConfigOption)
}

// SetSessionMode is not offered.
func (*Agent) SetSessionMode(context.Context, acp.SetSessionModeRequest) (acp.SetSessionModeResponse, error) {
	return lacking[acp.SetSessionModeResponse](acp.AgentMethodSessionSetMode)
}
