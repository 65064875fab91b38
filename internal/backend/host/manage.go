package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/poll"
	"termpilot/terminal"
)

// UpgradeStep says what to do about a host of another protocol.
const UpgradeStep = "When its terminals can be spared, run `termpilot host stop --other-versions`"

// Status describes a host.
type Status = ptyservice.Status

var lockName = regexp.MustCompile(`^host(\d*)\.lock$`)

// others returns the live hosts of other protocols.
func (c *Client) others() (peers []ptyservice.Peer) {
	entries, _ := os.ReadDir(c.dir) // no directory, no hosts
	for _, entry := range entries {
		if m := lockName.FindStringSubmatch(entry.Name()); m != nil && m[1] != ptyservice.Protocol && isAlive(c.dir, m[1]) {
			peers = append(peers, c.peer(m[1]))
		}
	}
	return peers
}

// peerOf returns this protocol's host, for calls about one terminal. If that terminal
// is alive in a host of another protocol, the calls name that host, and do not say that it is gone.
func (c *Client) peerOf(id string) ptyservice.Peer {
	peer := c.peer(ptyservice.Protocol)
	peer.Explain = func(ctx context.Context, call string, err error) error {
		if errors.Is(err, terminal.ErrGone) {
			holders := slices.DeleteFunc(c.others(), func(other ptyservice.Peer) bool { return !c.holds(ctx, other, id) })
			if _, refusal := c.ListOf(ctx, callLimit, holders...); refusal != nil {
				return refusal
			}
		}
		return explain(ctx, call, err)
	}
	return peer
}

// holds reports whether a host of another protocol lists a terminal.
func (c *Client) holds(ctx context.Context, other ptyservice.Peer, id string) bool {
	type entry struct{ ID string }
	var listed []entry
	status, err := c.statusOf(ctx, other)
	client := rpc.NewClient(c.dir, status.Protocol)
	defer client.Close()
	return err == nil && client.Call(ctx, other.Socket, callLimit, "list", none{}, &listed) == nil && slices.Contains(listed, entry{id})
}

// Status describes the host of this protocol, and those of others.
func (c *Client) Status(ctx context.Context) (Status, error) {
	status, err := c.statusOf(ctx, c.peer(ptyservice.Protocol))
	for _, peer := range c.others() {
		other, otherErr := c.statusOf(ctx, peer)
		status.OtherVersions, err = append(status.OtherVersions, other), cmp.Or(err, otherErr)
	}
	return status, err
}

// Stop ends every host, or only those of other protocols. It returns how many were running, and how many terminals ended with them.
func (c *Client) Stop(ctx context.Context, onlyOthers bool) (hosts, terminals int, err error) {
	peers := c.others()
	if !onlyOthers {
		peers = append(peers, c.peer(ptyservice.Protocol))
	}
	for _, peer := range peers {
		was, stopErr := c.stop(ctx, peer)
		if err = cmp.Or(err, stopErr); was.Running {
			hosts, terminals = hosts+1, terminals+was.Terminals
		}
	}
	return hosts, terminals, err
}

func (c *Client) statusOf(ctx context.Context, peer ptyservice.Peer) (Status, error) {
	status := Status{Socket: peer.Socket}
	if err := c.Call(ctx, peer, callLimit, "status", none{}, &status); !errors.Is(err, ptyservice.ErrEnded) {
		return status, err
	}
	return status, nil
}

// stop ends one host, and returns what it was.
func (c *Client) stop(ctx context.Context, peer ptyservice.Peer) (Status, error) {
	was, err := c.statusOf(ctx, peer)
	if err != nil || !was.Running {
		return was, err
	}
	if err := c.Call(ctx, peer, callLimit, "stop", none{}, nil); err != nil && !errors.Is(err, ptyservice.ErrEnded) {
		return was, err
	}
	hasEnded, err := poll.Until(ctx, callLimit, poll.Every(ptyservice.RetryInterval), func() bool {
		now, err := c.statusOf(ctx, peer)
		return err == nil && now.PID != was.PID
	})
	if !hasEnded && err == nil {
		err = fmt.Errorf("the PTY host, process %d, has not ended", was.PID)
	}
	return was, err
}
