// Package extension holds the source of the editor extension, and packs it.
package extension

import (
	"archive/zip"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// ID is the name by which editors know the extension.
const ID = "termpilot.termpilot"

//go:embed package.json src
var source embed.FS

const (
	contentTypes = `<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension=".json" ContentType="application/json"/>
<Default Extension=".js" ContentType="application/javascript"/>
<Default Extension=".txt" ContentType="text/plain"/>
<Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>`
	manifest = `<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
<Metadata><Identity Language="en-US" Id="termpilot" Publisher="termpilot" Version=%q/><DisplayName>termpilot</DisplayName></Metadata>
<Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
<Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/></Assets>
</PackageManifest>`
)

// Pack writes the extension as a .vsix, which is a zip of its source and two files that describe it.
// program is the path of the termpilot that its terminal profile is to run.
func Pack(w io.Writer, program string) error {
	archive := zip.NewWriter(w)
	add := func(name string, data []byte) error {
		f, err := archive.Create(name)
		if err == nil {
			_, err = f.Write(data)
		}
		return err
	}
	var pkg struct{ Version string }
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := source.ReadFile(path)
		if err == nil && path == "package.json" {
			err = json.Unmarshal(data, &pkg)
		}
		return errors.Join(err, add("extension/"+path, data))
	})
	return errors.Join(err,
		add("extension/program.txt", []byte(program)),
		add("[Content_Types].xml", []byte(contentTypes)),
		add("extension.vsixmanifest", fmt.Appendf(nil, manifest, pkg.Version)),
		archive.Close())
}
