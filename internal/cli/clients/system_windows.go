package clients

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// extensionAdvice is empty, since the extension does not work on Windows.
const extensionAdvice = ""

// claudeDesktopFile returns the file that Claude Desktop reads, given the one that it asks for. As an MSIX package,
// which is how it usually comes, it gets its own copy of AppData, and the real file only while that has none.
func claudeDesktopFile(usual string) string {
	packages := filepath.Join(os.Getenv("LOCALAPPDATA"), "Packages")
	found, _ := fs.Glob(os.DirFS(packages), "Claude_*") // the pattern is valid
	if len(found) == 0 {
		return usual
	}
	own := filepath.Join(packages, found[0], `LocalCache\Roaming\Claude`, filepath.Base(usual))
	if !exists(own) && exists(usual) { // a new file would hide the person's other servers
		return usual
	}
	return own
}

// checkArguments fails if the program at path would not get args as they are. npm installs
// a command as a batch file, whose arguments cmd.exe reads as code, and no quoting is safe from that.
func checkArguments(path string, args []string) error {
	isBatch := slices.Contains([]string{".cmd", ".bat"}, strings.ToLower(filepath.Ext(path)))
	if isBatch && strings.ContainsAny(strings.Join(args, ""), "\"%!^&|<>\r\n") {
		return fmt.Errorf("%s is a batch file, which would misread a character in the entry; --print shows the entry, to add by hand", path)
	}
	return nil
}
