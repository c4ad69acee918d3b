// Command spoor answers questions about a project, with proof.
package main

import (
	"os"

	"spoor/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
