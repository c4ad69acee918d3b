package devbench

import (
	"path"
	"slices"
	"strings"
)

// isSecretName reports whether a name in lower case is that of a credential file or folder, or of a copy of one.
func isSecretName(name string) bool {
	if name == ".env.example" {
		return false
	}
	for ; name != ""; name = originalOf(name) {
		if isCredentialName(name) {
			return true
		}
	}
	return false
}

// isSecretIn is for names that are ordinary except in one folder.
func isSecretIn(folder, name string) bool {
	if name == "secret.yaml" || name == "secret.yml" {
		return folder != "templates" // Helm's has no values
	} else if !strings.HasPrefix(folder, ".") && folder != "gh" {
		return false
	}
	for ; name != ""; name = originalOf(name) {
		switch folder + "/" + name {
		case ".docker/config.json", "gh/hosts.yml", ".m2/settings.xml", ".gradle/gradle.properties", ".composer/auth.json", folder + "/credentials":
			return folder != "."
		}
	}
	return false
}

var copyMarks = strings.Fields("bak backup old orig save saved copy tmp local")

// originalOf returns the name that a backup or an editor's copy was made from, or "".
func originalOf(name string) string {
	stem, extension := strings.TrimSuffix(name, path.Ext(name)), path.Ext(name)
	if at := strings.LastIndexAny(name, "._-"); at > 0 && slices.Contains(copyMarks, strings.TrimRight(name[at+1:], "0123456789")) {
		return name[:at]
	}
	switch extension {
	case ".swp", ".swo":
		if strings.Count(stem, ".") > 1 {
			return strings.TrimPrefix(stem, ".")
		}
		return stem
	}
	switch {
	case name[0] == '#' || name[len(name)-1] == '~':
		return strings.Trim(name, "#~")
	case len(extension) > 1 && strings.Trim(extension[1:], "0123456789-_~") == "":
		return stem
	case strings.HasSuffix(stem, " copy"):
		return strings.TrimSuffix(stem, " copy") + extension
	}
	return ""
}

func isCredentialName(name string) bool {
	switch name {
	case ".git", ".hg", ".svn",
		".ssh", ".gnupg", ".secrets", ".aws", ".azure", ".kube",
		".netrc", "_netrc", ".authinfo", ".npmrc", ".yarnrc.yml", ".pypirc", ".pgpass", ".my.cnf", ".mylogin.cnf", ".htpasswd",
		".dockercfg", ".s3cfg", ".boto", ".databrickscfg", ".terraformrc", "terraform.rc", "credentials.tfrc.json", "rclone.conf",
		".git-credentials", ".vault-token", "k3s.yaml", "rke2.yaml", "admin.conf", "super-admin.conf",
		"token.json", "credentials.db", "access_tokens.db", "application_default_credentials.json":
		return true
	}
	extension := path.Ext(name)
	switch extension {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate", ".tfvars", ".kubeconfig":
		return true
	case ".pub":
		return strings.HasPrefix(name, ".env")
	case ".json", ".yaml", ".yml", ".toml", ".ini", ".conf", ".properties", ".csv":
		if holdsCredentials(strings.TrimSuffix(name, extension)) {
			return true
		}
	}
	switch stem, _, _ := strings.Cut(name, "."); stem {
	case "id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk":
		return true
	}
	return strings.HasPrefix(name, ".env") || strings.HasPrefix(name, ".dev.vars") && !isSample(extension) ||
		name[0] == '.' && strings.HasSuffix(name, "_history") || isKubeconfig(name)
}

// isKubeconfig leaves source files, such as kubeconfig.go.
func isKubeconfig(name string) bool {
	stem, extension, _ := strings.Cut(name, ".")
	return slices.Contains(partsOf(stem), "kubeconfig") && slices.Contains([]string{"", "prod", "production", "dev", "staging", "stage", "test"}, extension)
}

func partsOf(stem string) []string {
	return strings.FieldsFunc(stem, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
}

// holdsCredentials judges the stem of a data file, such as secrets.prod or dev-kubeconfig.
func holdsCredentials(stem string) bool {
	parts := partsOf(stem)
	return !isSample(path.Ext(stem)) && (strings.Contains(stem, "kubeconfig") || strings.HasPrefix(stem, "client_secret") ||
		slices.Contains(parts, "secrets") || slices.Contains(parts, "credentials") || slices.Contains(parts, "tfvars"))
}

func isSample(extension string) bool {
	return slices.Contains([]string{".example", ".sample", ".template", ".schema", ".dist"}, extension)
}
