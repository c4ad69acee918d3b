package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"spoor/internal/lib/subprocess"
	"spoor/internal/lib/values"
)

// expectedFailures are the scenarios that docs/mcp-client.md explains.
var expectedFailures = map[string]bool{
	"elicitation-sep1034-client-defaults":       true,
	"auth/2025-03-26-oauth-metadata-backcompat": true,
	"auth/client-credentials-jwt":               true,
	"auth/client-credentials-basic":             true,
	"auth/cross-app-access-complete-flow":       true,
}

func TestTheConformanceScenariosPass(t *testing.T) {
	script := installed(t, "node_modules/@modelcontextprotocol/conformance/dist/index.js")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	suite := func(t *testing.T, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), node(), append([]string{script}, args...)...)
		cmd.Dir = t.TempDir()
		cmd.Env = subprocess.Env(map[string]string{"HOME": cmd.Dir})
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	list, err := suite(t, "list", "--client")
	scenarios := regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(list, -1)
	if err != nil || len(scenarios) == 0 {
		t.Fatalf("the suite, which needs Node 22, listed no scenarios: %v\n%.500s", err, list)
	}
	for _, match := range scenarios {
		t.Run(match[1], func(t *testing.T) {
			args := []string{"client", "--scenario", match[1], "--command", self + " -conformance"}
			output, err := suite(t, args...)
			// This scenario allows 200 ms of lateness, which a busy machine can use up.
			for tries := 1; err != nil && match[1] == "sse-retry" && tries < 3; tries++ {
				output, err = suite(t, args...)
			}
			if passed := err == nil; passed == expectedFailures[match[1]] {
				t.Errorf("passed: %v, which was not expected\n%s", passed, output)
			}
		})
	}
}

// conformanceMain acts as the client of one scenario, if the suite started this process.
func conformanceMain() {
	if len(os.Args) != 3 || os.Args[1] != "-conformance" {
		return
	}
	if err := actAsUser(context.Background(), os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// actAsUser calls every tool, and logs in, up to twice, when an error says to.
func actAsUser(ctx context.Context, url string) error {
	spec := Spec{Name: "suite", Version: "test", URL: url}
	if strings.HasPrefix(os.Getenv("MCP_CONFORMANCE_SCENARIO"), "auth/") {
		var given struct {
			ID     string `json:"client_id"`
			Secret string `json:"client_secret"`
		}
		_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
		spec.OAuth = &OAuth{
			Tokens: values.Folder(os.Getenv("HOME")), Name: "token.json", ClientID: given.ID, ClientSecret: given.Secret,
			ClientMetadataURL: "https://conformance-test.local/client-metadata.json", // a name only, never fetched
		}
	}
	for logins := 0; ; logins++ {
		err := callEveryTool(ctx, spec)
		if logins == 2 || !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "spoor mcp login") {
			return err
		}
		if err := Login(ctx, spec, browse); err != nil {
			return err
		}
	}
}

func callEveryTool(ctx context.Context, spec Spec) error {
	s := New(spec)
	defer s.Close()
	listing, err := s.Listing(ctx)
	if err != nil {
		return err
	}
	for _, tool := range listing.Tools {
		if _, err := s.Do(ctx, call(tool.Name, `{"a":2,"b":3}`)); err != nil {
			return err
		}
	}
	return nil
}
