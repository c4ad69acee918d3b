package config

import (
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// minSecretBytes keeps a value such as "true" from being blanked out of every file.
const minSecretBytes = 6

// IsSecretName reports whether a variable, header or flag is named like a secret: API_KEY is, KEYBOARD is not.
func IsSecretName(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) > 1 && slices.Contains(strings.Fields("FILE PATH DIR NAME MODE TYPE"), words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(strings.Fields("PASS PAT AUTH KEYS SECRETS"), word) ||
			slices.ContainsFunc(strings.Fields("KEY TOKEN SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS AUTHORIZATION COOKIE"),
				func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

// noteSecrets collects what a decoded string holds that is secret.
func (d *decoder) noteSecrets(value reflect.Value, path keyPath) {
	text := value.String()
	switch value.Type() {
	case reflect.TypeFor[Credential]():
		// Local servers want some key, and these are the customary ones.
		if !slices.Contains(strings.Fields("ollama ollama-local lm-studio lmstudio not-needed"), text) {
			d.addSecret(text)
		}
	case reflect.TypeFor[Scalar]():
		if IsSecretName(path[len(path)-1]) {
			d.addSecret(text)
		}
	}
	d.noteURLSecrets(text)
}

func (d *decoder) noteURLSecrets(text string) {
	if !strings.Contains(text, "://") {
		return
	}
	address, err := url.Parse(text)
	if err != nil {
		return
	}
	password, _ := address.User.Password()
	d.addSecret(password)
	for name, values := range address.Query() {
		if IsSecretName(name) {
			d.addSecret(values[0])
		}
	}
}

func (d *decoder) noteFlagSecrets(args []string) {
	for i := range args {
		d.addSecret(secretIn(args, i))
	}
}

// secretIn returns the end of args[i] that is secret, as in --token=X, --api-key X and "Authorization: X".
func secretIn(args []string, i int) string {
	namesSecret := func(name string) bool { return IsSecretName(name) && !strings.ContainsAny(name, " /=") }
	if i > 0 && strings.HasPrefix(args[i-1], "-") && namesSecret(args[i-1]) && !strings.HasPrefix(args[i], "-") {
		return args[i]
	}
	arg := strings.TrimPrefix(args[i], "--header=")
	if at := strings.IndexAny(arg, "=:"); at > 0 && namesSecret(arg[:at]) {
		return strings.TrimLeft(arg[at+1:], " ")
	}
	return ""
}

func (d *decoder) addSecret(text string) {
	for _, scheme := range []string{"Bearer ", "bearer ", "Basic ", "Token ", "token "} {
		text = strings.TrimPrefix(text, scheme)
	}
	if len(text) >= minSecretBytes && !strings.HasPrefix(text, "${") && !slices.Contains(d.secrets, text) {
		d.secrets = append(d.secrets, text)
	}
}
