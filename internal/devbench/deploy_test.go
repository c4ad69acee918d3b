//go:build unix

package devbench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachCallReadsTheFolderThatIsAtTheRootNow(t *testing.T) {
	h := project(t, files{"a.txt": "the old limit"})
	current := filepath.Join(h.root, "../current")
	must(t, os.Symlink(h.root, current))
	linked := serve(t, Options{Root: current})
	before := h.bench.Version("a.txt")
	h.search("What is the limit?").shows("old")

	must(t, os.Rename(h.root, h.root+".1"))
	h.read("a.txt").fails("cannot be opened now").lacks(h.root)
	h.write(files{"a.txt": "the new limit", "state/key": secret})
	for _, host := range []*host{h, linked} {
		host.read("a.txt").shows("new")
		host.search("What is the limit?").shows("new").lacks("old")
	}
	h.read("state/key").lacks(secret)
	if now := h.bench.Version("a.txt"); now == before || now == "" {
		t.Errorf("the version was %q and is %q", before, now)
	}

	must(t, os.Remove(current))
	must(t, os.Symlink(h.root+".1", current))
	linked.read("a.txt").shows("old")
}

func TestNoRowOfAKeyIsShownEvenWithoutItsMarks(t *testing.T) {
	row := strings.Repeat("Dummy012", 8)
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(row+"\n", 20) + "-----END " + "PRIVATE KEY-----\n"
	h := project(t, files{"client.ovpn": "remote vpn 1194\n<key>\n" + key + "</key>\nverb 3\n"})
	h.call("read_file", map[string]any{"path": "client.ovpn", "start_line": 9, "end_line": 10}).shows("10: [redacted]").lacks(row)
	h.read("client.ovpn").shows("26: verb 3").lacks(row)
	h.search("Dummy012Dummy").lacks(row)
}

func TestOtherNamesOfCredentialFilesAreHidden(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `terraform.tfstate.17.backup prod.auto.tfvars dev-kubeconfig.yml secrets.prod.yaml app.secrets.json .pgpass.old #.env# .prod.env.swp
			.npmrc~ .dev.vars.staging client_secret_12.json .cargo/credentials .config/gh/hosts.yml .zsh_history server.key.1 K3S.yaml
			gcp-credentials.json prod-kubeconfig kubeconfig.prod .npmrc_old .npmrc.bak2 .npmrc.~1~ k8s/secret.yaml`,
		false: `kubeconfig.go secrets.py secrets.example.yaml credentials/tls.go credentials.md hosts.yml settings.xml order_history main.go.orig 1.2.3
			templates/secret.yaml settings_local.py`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := new(openBench).hidesAnyPart(path); got != want {
				t.Errorf("%s: hidden is %v", path, got)
			}
		}
	}
}
