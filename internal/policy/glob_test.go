package policy

import "testing"

func TestHides(t *testing.T) {
	for rule, want := range map[string]bool{
		"prod*": true, "PROD-D?": true, "[op]rod-db": true, "/srv/app": true, "/srv/app/": true, "/srv/app/src/*": true, "*app*": true,
		"prod": false, "/srv/ap": false, "": false, "[": false, "prod.db": false,
	} {
		if matches(rule, []string{"prod-db"}, "/srv/app/src") != want {
			t.Errorf("%q: want %v", rule, want)
		}
	}
}

func TestHidesOddNames(t *testing.T) {
	for _, c := range []struct {
		rule, name string
		want       bool
	}{
		{"prod[-.]db", "prod.db", true},
		{"prod[-.]db", "prod_db", false},
		{"prod[a-z-.]db", "prod-db", true},
		{"db[!0-9]", "DBx", true},
		{"db[!0-9]", "db7", false},
		{"db[^-0]", "db-", false},
		{"db[!]?[a]", "db?", true},
		{"[prod*", "[prod] db", true},
		{"[[a]]*", "[a] db", true},
		{"[]*]", "[]db]", true},
		{"[prod]", "[PROD]", true},
		{`corp\*`, `corp\ada`, true},
		{`*\`, `corp\`, true},
		{`[a\b]?`, `[a\b]1`, true},
		{"a*z", "a/b\n/z", true},
		{"@(a|b)*", "@(a|b) 1", true},
		{"É?", "éß", true},
	} {
		if matches(c.rule, []string{c.name}, "") != c.want {
			t.Errorf("%q on %q: want %v", c.rule, c.name, c.want)
		}
	}
}
