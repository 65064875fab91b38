// Package account makes Windows' files, pipes and jobs private to the user, and recognises those that are theirs.
package account

import (
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// ID returns the security identifier of the user that this process runs as.
var ID = sync.OnceValues(func() (*windows.SID, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, fmt.Errorf("cannot tell which user this is: %w", err)
	}
	return user.User.Sid, nil
})

// IsMine reports whether id is the user's. It may be nil.
func IsMine(id *windows.SID) bool {
	own, err := ID()
	return err == nil && id != nil && own.Equals(id)
}

// In the formats below, O: names the owner, and D:P starts an access list that inherits nothing.
// Each (A;…) gives an account all access, and with OICI passes that on to what is made in a directory.

// ForFile returns the attributes for a file or a directory that only the user and the system can open.
// They are made once, since a wait opens files many times a second.
var ForFile = sync.OnceValues(func() (*windows.SecurityAttributes, error) {
	return attributes("O:%[1]sD:P(A;OICI;FA;;;%[1]s)(A;OICI;FA;;;SY)")
})

// ForObject returns the attributes for a pipe or a job that only the user can open. If this
// process runs as administrator, the user's other processes can write to it only if they do too.
func ForObject() (*windows.SecurityAttributes, error) {
	const onlyUser, noWritesFromBelow = "O:%[1]sD:P(A;;GA;;;%[1]s)", "S:(ML;;NW;;;HI)"
	if windows.GetCurrentProcessToken().IsElevated() {
		return attributes(onlyUser + noWritesFromBelow)
	}
	return attributes(onlyUser)
}

func attributes(format string) (*windows.SecurityAttributes, error) {
	own, err := ID()
	if err != nil {
		return nil, err
	}
	descriptor, err := windows.SecurityDescriptorFromString(fmt.Sprintf(format, own))
	return &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: descriptor}, err
}

// Owns reports whether the user owns a pipe or a job. No other user can make one that passes for theirs.
func Owns(object windows.Handle) bool {
	security, err := windows.GetSecurityInfo(object, windows.SE_KERNEL_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	owner, _, err := security.Owner()
	return err == nil && IsMine(owner)
}
