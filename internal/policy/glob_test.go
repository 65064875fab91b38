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
