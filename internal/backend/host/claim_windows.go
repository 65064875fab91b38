package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"strings"

	"termpilot/internal/backend/rpc"
	"termpilot/internal/state/home"
)

// address returns the named pipe on which the host in dir listens.
func address(dir string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(dir)))
	return fmt.Sprintf(`\\.\pipe\termpilot-%x`, sum[:16])
}

// A claim is a host's hold on its directory: the lock that keeps other hosts out, and the pipe.
type claim struct {
	dir      string
	lock     *os.File
	listener net.Listener
}

// take locks the directory and listens, unless another host holds it ([home.ErrLocked]).
func (c *claim) take(ctx context.Context) (err error) {
	if err := home.MakePrivate(c.dir); err != nil {
		return err
	}
	if c.lock, err = takeLock(ctx, c.dir); err != nil {
		return err
	}
	c.listener, err = rpc.Listen(address(c.dir))
	return err
}

// lost reports false, since nothing can delete a pipe.
func (*claim) lost() bool { return false }

func (c *claim) release() { _ = c.lock.Close() } // nil if it was never taken
