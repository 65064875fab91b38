//go:build unix

package procs

import "net"

// Listener returns the id of the process that listens on a unix socket, or zero if the system does not tell.
// It fails if it cannot connect. It sends nothing.
func Listener(socket string) (pid int, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	err = raw.Control(func(fd uintptr) { pid, _ = peerPID(int(fd)) })
	return pid, err
}
