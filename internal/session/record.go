package session

import (
	"maps"
	"os"
	"time"

	"termpilot/internal/shell"
	"termpilot/internal/state/store"
)

// A Record is what is saved about one terminal, as it was last read or written. Change it through its methods.
type Record struct {
	store.Record
	id      string
	manager *Manager
}

// load reads the record. If that holds the values of variables, which are not to be stored, it takes them out of there and of the hook.
func (r *Record) load() (err error) {
	m := r.manager
	if r.Record, err = m.Store.Load(r.id); err != nil || maps.Equal(r.Env, storable(r.Env)) {
		return err
	}
	// What cannot be written now, as on a full disk, is tried again at the next call.
	r.Env = r.RememberEnv(r.Env)
	_ = os.Truncate(m.Journals.Dir(r.Journal).Resolve().File(shell.HookFile), 0)
	_, _ = m.Store.Update(r.id, func(saved *store.Record) { saved.Env = storable(saved.Env) })
	return nil
}

// ScrubRecord takes the values of any variables out of a terminal's stored record, since they may be secrets.
func (m *Manager) ScrubRecord(id string) { _ = (&Record{id: id, manager: m}).load() } // one that cannot be read is left

// Update changes the record, on disk and in r.
func (r *Record) Update(change func(*store.Record)) error {
	saved, err := r.manager.Store.Update(r.id, change)
	if err == nil {
		r.Record = saved
	}
	return err
}

// UpdateRun changes one of the record's commands, if that is still there. A forced close may have deleted the record.
func (r *Record) UpdateRun(run *store.Run, change func(*store.Record, *store.Run)) error {
	return r.Update(func(saved *store.Record) {
		if run := saved.Find(run.Is); run != nil {
			change(saved, run)
		}
	})
}

// MarkHidden records that a hide rule has matched the terminal.
func (r *Record) MarkHidden(rule string) error {
	return r.Update(func(saved *store.Record) { saved.HiddenBy = append(saved.HiddenBy, rule) })
}

// PostponeExpiry records that a caller has just been told of a scratch terminal's ended command.
func (r *Record) PostponeExpiry() {
	if r.Temporary {
		_ = r.Update(func(saved *store.Record) { saved.Reported = time.Now() }) // at worst it closes sooner
	}
}

// Sharing returns the person's choice for the terminal, as it is at this moment.
func (r *Record) Sharing() store.Sharing { return r.manager.Store.Sharing(r.id) }

// Forget deletes the files of a terminal that has ended, its journal among them.
func (r *Record) Forget() {
	r.manager.Journals.Dir(r.Journal).Remove()
	r.manager.givenEnv.Delete(r.id)
	r.manager.Store.Forget(r.id)
}
