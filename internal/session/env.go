package session

import (
	"maps"
	"os"
	"strings"

	"termpilot/internal/output/redact"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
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

// rememberEnv keeps the variables that a terminal was opened with in memory, and returns what its record may hold of them.
func (m *Manager) rememberEnv(id string, env map[string]string) (stored map[string]string) {
	if len(env) > 0 {
		m.givenEnv.Store(id, env)
	}
	return storable(env)
}

// loadRecord returns a terminal's record. If an earlier release has stored values of variables, there and in the hook, it takes those out.
func (m *Manager) loadRecord(id string) (store.Record, error) {
	record, err := m.store.Load(id)
	if err != nil || maps.Equal(record.Env, storable(record.Env)) {
		return record, err
	}
	// What cannot be written now, as on a full disk, is tried again at the next call.
	record.Env = m.rememberEnv(id, record.Env)
	_ = os.Truncate(m.journalDir(record.Journal).Resolve().File(shell.HookFile), 0)
	_, _ = m.store.Update(id, func(r *store.Record) { r.Env = storable(r.Env) })
	return record, nil
}

// GivenEnv returns the variables that a terminal was opened with, with no secret masked. A value that cannot be found is [notStored].
func GivenEnv(s *Session) map[string]string {
	env := maps.Clone(s.record.Env)
	if env == nil {
		return nil
	}
	if remembered, ok := s.call.manager.givenEnv.Load(s.id); ok {
		return maps.Clone(remembered.(map[string]string))
	}
	// Where the shell was given its variables after it had started, those that it started with are the person's own.
	if system, ok := s.call.system().(procs.EnvironReader); ok && s.traits.Spawns && !s.text.Info.Exited {
		for _, entry := range system.Environ(s.text.Info.PID) {
			if name, value, _ := strings.Cut(entry, "="); env[name] == notStored {
				env[name] = value
			}
		}
	}
	return env
}
