// This program makes the calls in ../calls.json with the official Go SDK. It is
// a module of its own, to keep that SDK out of termpilot's.
//
// Usage: go run . BINARY HOME
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type call struct {
	Tool, Resource, Want string
	Arguments            map[string]any
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func decode[T any](data []byte) (value T) {
	err := json.Unmarshal(data, &value)
	return must(value, err)
}

func main() {
	ctx := context.Background()
	cmd := exec.Command(os.Args[1], "--backends", "pty")
	cmd.Env = []string{"HOME=" + os.Args[2], "PATH=/usr/bin:/bin"}
	client := mcp.NewClient(&mcp.Implementation{Name: "go-sdk", Version: "1"}, nil)
	session := must(client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil))

	uncalled := map[string]*jsonschema.Resolved{}
	for _, tool := range must(session.ListTools(ctx, nil)).Tools {
		uncalled[tool.Name] = must(decode[*jsonschema.Schema](must(json.Marshal(tool.OutputSchema))).Resolve(nil))
	}
	id := ""
	for _, text := range decode[[]json.RawMessage](must(os.ReadFile("../calls.json"))) {
		c, got := decode[call]([]byte(strings.ReplaceAll(string(text), "ID", id))), ""
		if c.Resource != "" {
			got = must(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: c.Resource})).Contents[0].Text
		} else {
			result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: c.Tool, Arguments: c.Arguments}))
			got = string(must(json.Marshal(result.StructuredContent)))
			must(0, uncalled[c.Tool].Validate(decode[any]([]byte(got))))
			delete(uncalled, c.Tool)
		}
		if !strings.Contains(got, c.Want) {
			log.Fatalf("%s%s gave %s, without %s", c.Tool, c.Resource, got, c.Want)
		}
		if id == "" {
			id = decode[struct{ ID string }]([]byte(got)).ID
		}
	}
	must(0, session.Close())
	if len(uncalled) > 0 {
		log.Fatalf("%d tools were not called", len(uncalled))
	}
	fmt.Println("Go SDK: every tool and the resource work, on revision", session.InitializeResult().ProtocolVersion)
}
