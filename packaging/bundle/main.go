// Bundle makes a release's MCP bundle, and the server.json that lists it in the MCP registry.
// GoReleaser runs it in dist, once the binaries there are built and signed:
//
//	bundle OWNER/REPOSITORY TAG VERSION
package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	bundleFile  = "termpilot.mcpb"
	description = "Lets an AI agent read, run commands in and stop your real terminals, with true exit codes" // at most 100 characters
)

//go:embed start.sh
var startScript []byte

type object = map[string]any

type release struct{ owner, home, tag, version string }

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 || !strings.Contains(os.Args[1], "/") {
		log.Fatal("usage: bundle OWNER/REPOSITORY TAG VERSION")
	}
	owner, _, _ := strings.Cut(os.Args[1], "/")
	r := release{owner, "https://github.com/" + os.Args[1], os.Args[2], os.Args[3]}
	bundle, err := r.pack()
	if err == nil {
		err = errors.Join(os.WriteFile(bundleFile, bundle, 0o644), os.WriteFile("server.json", r.listing(bundle), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// pack returns the bundle, which is a zip.
func (r release) pack() ([]byte, error) {
	files := map[string][]byte{"manifest.json": r.manifest(), "server/start.sh": startScript}
	for name, pattern := range map[string]string{
		"LICENSE":                      "../LICENSE",
		"server/darwin_all/termpilot":  "*_darwin_all/termpilot",
		"server/linux_amd64/termpilot": "*_linux_amd64*/termpilot",
		"server/linux_arm64/termpilot": "*_linux_arm64*/termpilot",
	} {
		paths, err := filepath.Glob(pattern)
		if len(paths) != 1 {
			return nil, errors.Join(fmt.Errorf("%d files match %s", len(paths), pattern), err)
		}
		if files[name], err = os.ReadFile(paths[0]); err != nil {
			return nil, err
		}
	}

	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header, mode := &zip.FileHeader{Name: name, Method: zip.Deflate}, fs.FileMode(0o644)
		if strings.HasPrefix(name, "server/") {
			mode = 0o755
		}
		header.SetMode(mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(files[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return bundle.Bytes(), err
}

func (r release) manifest() []byte {
	return toJSON(object{
		"manifest_version": "0.3", "name": "termpilot", "version": r.version, "description": description,
		"author": object{"name": r.owner}, "homepage": r.home, "license": "MIT",
		"compatibility":   object{"platforms": []string{"darwin", "linux"}},
		"tools_generated": true,
		"server": object{
			"type": "binary", "entry_point": "server/start.sh",
			"mcp_config": object{"command": "/bin/sh", "args": []string{"${__dirname}/server/start.sh"}},
		},
	})
}

// listing returns the server.json for a bundle.
func (r release) listing(bundle []byte) []byte {
	return toJSON(object{
		"$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
		"name":    "io.github." + r.owner + "/termpilot", "title": "termpilot", "version": r.version, "description": description,
		"repository": object{"url": r.home, "source": "github"},
		"packages": []object{{
			"registryType": "mcpb", "identifier": r.home + "/releases/download/" + r.tag + "/" + bundleFile,
			"fileSha256": fmt.Sprintf("%x", sha256.Sum256(bundle)), "transport": object{"type": "stdio"},
		}},
	})
}

func toJSON(o object) []byte {
	text, _ := json.MarshalIndent(o, "", "  ") // it holds only strings, lists and objects
	return append(text, '\n')
}
