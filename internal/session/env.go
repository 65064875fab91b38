package session

import (
	"maps"
	"strings"

	"termpilot/internal/output/redact"
	"termpilot/procs"
)

// Any variable that a terminal is opened with may hold a secret, whatever its name. So the record has only the names.
// The values stay in the memory of the process that opened the terminal, and in the environment that its shell was started with.

// notStored stands for a value, in a record and in a result.
const notStored = "[not stored]"

// storable returns env without its values, but for those that are too plain to be secrets, such as "1", "dev" and "true".
func storable(env map[string]string) map[string]string {
	const longestPlain = 3
	stored := maps.Clone(env)
	for name, value := range stored {
		if len(value) > longestPlain && value != "true" && value != "false" {
			stored[name] = notStored
		} else if _, secrets := redact.Text(name + "=" + value); secrets > 0 {
			stored[name] = notStored
		}
	}
	return stored
}

// RememberEnv keeps the variables that the terminal was opened with in memory, and returns what its record may hold of them.
func (r *Record) RememberEnv(env map[string]string) (stored map[string]string) {
	if len(env) > 0 {
		r.manager.givenEnv.Store(r.id, env)
	}
	return storable(env)
}

// WasSpawned reports whether the shell of a terminal that termpilot opened had its directory and variables from the start.
func WasSpawned(s *Session) bool {
	wrapper := s.Info().Wrapper
	return s.Backend.Traits().Spawns || wrapper != nil && wrapper.HasSpec
}

// GivenEnv returns the variables that a terminal was opened with, with no secret masked. A value that cannot be found is [notStored].
func GivenEnv(s *Session) map[string]string {
	env := maps.Clone(s.Record.Env)
	if env == nil {
		return nil
	}
	if remembered, ok := s.Call.givenEnv.Load(s.ID); ok {
		return maps.Clone(remembered.(map[string]string))
	}
	// Where the shell was given its variables after it had started, those that it started with are the person's own.
	if system, ok := s.Call.System.(procs.EnvironReader); ok && WasSpawned(s) && !s.Info().Exited {
		for _, entry := range system.Environ(s.Info().PID) {
			if name, value, _ := strings.Cut(entry, "="); env[name] == notStored {
				env[name] = value
			}
		}
	}
	return env
}
