package config

// Gateway configures the daemon.
type Gateway struct {
	Port int    `json:"port" min:"1" max:"65535" doc:"The port. Default 18780."`
	Bind string `json:"bind" doc:"loopback, which is the default, lan, or an IP address."`
	Auth struct {
		Mode    string            `json:"mode" enum:"token" doc:"Always token."`
		Token   Credential        `json:"token" doc:"The owner's token. One is generated when this is unset."`
		Senders map[string]Sender `json:"senders" doc:"Other people by name, each with private sessions."`
	} `json:"auth" doc:"Who may use the gateway." ignore:"rateLimit"`
}

// Sender is someone other than the owner who may use the gateway.
type Sender struct {
	Token  Credential `json:"token" doc:"The sender's own token."`
	Agents []string   `json:"agents" doc:"The agents that the sender may use. Default: the default agent."`
}

func (d *decoder) checkGateway(*Config) {}
