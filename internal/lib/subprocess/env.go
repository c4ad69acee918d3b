package subprocess

import (
	"maps"
	"os"
	"slices"
	"strings"
)

// inherited names what programs need to run at all. Proxy settings are not among them,
// because they may hold a password.
const inherited = `PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR TMP TEMP
	LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROCESSOR_ARCHITECTURE
	PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR`

// MinimalEnv returns the few variables of Spoor's own that a subprocess gets: path, home, temp,
// locale and certificate settings. It is never nil, which os/exec takes as "everything".
func MinimalEnv() []string {
	env := []string{}
	for name := range strings.FieldsSeq(inherited) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Env returns MinimalEnv followed by extra, which therefore wins in an exec.Cmd.
func Env(extra map[string]string) []string {
	env := MinimalEnv()
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+extra[name])
	}
	return env
}
