//go:build unix

package rpc

import (
	"context"
	"net"
)

func connect(ctx context.Context, socket string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}
