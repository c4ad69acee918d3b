package ollama

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// Address turns a value of OLLAMA_HOST or baseUrl into a base URL, as Ollama's own client does.
// The variable is also the server's bind address, so a wildcard means this machine.
func Address(value string) (string, error) {
	text := strings.Trim(strings.TrimSpace(value), `"'`)
	scheme, rest, hasScheme := strings.Cut(text, "://")
	scheme = strings.ToLower(scheme)
	port := map[string]string{"http": "80", "https": "443"}[scheme]
	if !hasScheme {
		scheme, rest, port = "http", text, "11434"
	}
	hostPort, path, _ := strings.Cut(rest, "/")
	login := hostPort[:strings.LastIndexByte(hostPort, '@')+1] // for a proxy in front of the server
	hostPort = hostPort[len(login):]
	host, given, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	} else if number, err := strconv.Atoi(given); err == nil && number > 0 && number <= 65535 {
		port = given
	}
	if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	path = strings.TrimRight("/"+path, "/")
	path = strings.TrimSuffix(strings.TrimSuffix(path, "/v1"), "/api")
	address := scheme + "://" + login + net.JoinHostPort(host, port) + path
	if _, err := url.Parse(address); err != nil || scheme != "http" && scheme != "https" {
		return "", fmt.Errorf("%q is no address for Ollama; write it like http://127.0.0.1:11434", strings.Replace(value, login, "", 1))
	}
	return address, nil
}
