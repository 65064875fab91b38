package redact

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// maskWithContext masks one line, given only as many of the others as [Margin] and [NeedsContext] ask for.
func maskWithContext(lines []string, row, columns int) string {
	from, to := max(row-Margin, 0), min(row+1+Margin, len(lines))
	if NeedsContext(lines[from:row+1], columns) {
		from = max(row-WideMargin, 0)
	}
	if NeedsContext(lines[row:to], columns) {
		to = min(row+1+WideMargin, len(lines))
	}
	return Mask(lines[from:to], columns)[row-from]
}

func TestResultDoesNotDependOnTheCut(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	pieces := slices.Concat(allLayouts(), harmlessTexts, []string{"secret: |" + strings.Repeat("\n  §", 20)})
	for _, key := range privateKeys() {
		pieces = append(pieces, strings.Join(key, "\n"), strings.Join(key[2:], "\n"), strings.Join(key[2:20], "\n"))
	}
	slices.Sort(pieces)
	r.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	text := strings.ReplaceAll(strings.Join(pieces, "\n"), "§", randomText(r, alphanumeric, 24))
	for _, columns := range []int{30, 200} {
		var rows []string
		for line := range strings.SplitSeq(text, "\n") {
			rows = append(rows, wrapped(line, columns)...)
		}
		for row, want := range Mask(rows, columns) {
			if got := maskWithContext(rows, row, columns); got != want {
				t.Errorf("in %d columns, got %q, want %q", columns, got, want)
			}
		}
	}
}

func TestLongTextIsMaskedThroughout(t *testing.T) {
	const pair = "- name: DB_PASSWORD\n  value: hunter2\n\n"
	if got, n := Text(strings.Repeat(pair, 1500)); n != 1500 || strings.Contains(got, "hunter2") {
		t.Errorf("%d secrets were masked", n)
	}
}

func TestWrappedSecrets(t *testing.T) {
	secret := noise(45)
	for _, layout := range allLayouts() {
		if strings.Contains(layout, "│") { // a table is drawn to fit
			continue
		}
		for columns := 20; columns < 60; columns++ {
			var rows []string
			for line := range strings.SplitSeq(strings.Replace(layout, "§", secret, 1), "\n") {
				if rows = append(rows, wrapped(line, columns)...); len(line)%columns == 0 {
					rows = append(rows, "") // or the next line could not be told from the rest of this one
				}
			}
			got := strings.Join(Mask(append(rows, "$"), columns), "")
			if !slices.Contains(rows, "") && (strings.Contains(got, "Q7") || strings.Contains(got, "K4")) {
				t.Errorf("%q in %d columns gives %q", layout, columns, got)
				break
			}
		}
	}
}

func TestHalfPrintedSecrets(t *testing.T) {
	const mostShown = 5
	secret := noise(40)
	for _, start := range []string{
		"DB_PASSWORD=", `{"token":"`, "STRIPE_KEY=", "ghp" + "_", "sk-" + "ant-", "postgres://me:", "Authorization: Bearer ",
		"mysql -p", "<password>", "eyJ", "-----BEGIN " + "PRIVATE KEY-----\n", `"-----BEGIN ` + `PRIVATE KEY-----\n`,
	} {
		for n := mostShown + 1; n <= len(secret); n++ {
			if got := strings.Join(Mask(strings.Split(start+secret[:n], "\n"), 0), "\n"); strings.Contains(got, "Q7") {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestHoldsLabel(t *testing.T) {
	for _, text := range []string{
		"x [REDACTED] y", "DB_PASSWORD=***", "cat >.env <<EOF\nA=1\nDB_PASSWORD=***\nEOF", `echo "password: ***" >a.yml`,
		`{"token": "***"}`, `printf 'A=1\nAPI_KEY=***\n'`, "postgres://me:***@db", "mysql -p***",
		"echo 'db:5432:shop:bob:***' >.pgpass", "<password>***</password>",
	} {
		if !HoldsLabel(text) {
			t.Errorf("%q holds a label", text)
		}
	}
	for _, text := range []string{
		"***", "# Title\n\n***\n\ntext", "***password***", "Password: ***never*** share it", "ls ***/*.go",
		"rsync --include='secret/***' a b", "/*** reset the password ***/", "# *** enter password ***", "make: *** [all] Error 1",
		"password: ********", "*** Begin Patch", `sed 's/PASSWORD=.*/PASSWORD=***/' .env`, `echo '[REDA''CTED]'`,
		`echo 'DB_PASSWORD=**''*'`, "* * * * * token", "## Secret\n***",
	} {
		if HoldsLabel(text) {
			t.Errorf("%q holds no label", text)
		}
	}
}

// A text of either size should be masked at the same speed.
func BenchmarkHostileText(b *testing.B) {
	units := []string{
		"password", "password=", "password=$", "password=${", "password: ", `password="`, `password=\"`, "password=a(", "token ",
		"key=", "key=a'", "secret='''", "--password ", "name: password ", "<password>", "cookie: a=", "cookie=a=b;", "│ token ",
		"password (", "password=/a", "://", "://a:", "mysql://a:", "@tcp(", "a:", "eyJ", "sk-", "AKIA", "xoxb-", "mysql ",
		"mysql -p$", "mysql -p' ", "curl '", "curl -u ", `\`, "-----BEGIN " + "PRIVATE KEY-----", "-----END " + "PRIVATE KEY-----",
		"Private-Lines: ", base64OfBegin, "IDENTIFIED BY '$", "***", "A", "echo | chpasswd ", `password="a1b" -> `,
		"ConvertTo-SecureString '$", "$TOKEN[|", "a.", "token is ", "<a:token>", "secret: |\n ", "curl \\\n", "token:\n",
		"htpasswd -b ", "sqlplus a/", "user = ", "BUNDLE_", "${TOKEN:-", "token || '", "token: &a ",
		noise(64) + "\n", "-----BEGIN " + "PRIVATE KEY-----\n", strings.Repeat("x", 80) + "\n",
	}
	for _, unit := range units {
		for _, size := range []int{64 << 10, 1 << 20} {
			// A long word on each side would show up a rule that looks back or ahead without a bound.
			filling := " " + strings.Repeat("a", size/4) + " "
			lines := strings.Split(filling+strings.Repeat(unit, size/2/len(unit))+filling, "\n")
			b.Run(fmt.Sprintf("%.24q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					Mask(lines, 80)
				}
			})
		}
	}
}

func FuzzMask(f *testing.F) {
	for _, text := range slices.Concat(allLayouts(), harmlessTexts, []string{strings.Join(privateKeys()["PGP"][20:], "\n")}) {
		f.Add(strings.ReplaceAll(text, "§", noise(20)), uint8(20))
	}
	f.Fuzz(func(t *testing.T, text string, columns uint8) {
		if hasFiller(text) {
			return
		}
		lines := strings.Split(text, "\n")
		masked := strings.Join(Mask(lines, int(columns)), "\n")
		if strings.Join(lines, "\n") != text || len(masked) != len(text) {
			t.Fatalf("the text or its length has changed: %q", masked)
		}
		for i := range len(text) {
			if masked[i] != text[i] && !fillers.has(masked[i]) {
				t.Fatalf("byte %d has changed: %q", i, masked)
			}
		}
		if rendered, _ := Render(masked); len(rendered) > len(text) || hasFiller(rendered) {
			t.Fatalf("it is rendered as %q", rendered)
		}
		HoldsLabel(text)
	})
}

func BenchmarkMask(b *testing.B) {
	var log, source, dense, settings []string
	for i := range 4000 {
		log = append(log, fmt.Sprintf("2025-01-02T03:04:%02d.123Z INFO worker-3 GET /api/v1/items/%d status=200 bytes=%d", i%60, i, i*37))
		settings = append(settings, fmt.Sprintf("SERVICE_%d_PASSWORD=%s", i, noise(24)))
	}
	goSource(b, "crypto/tls", func(text string) { source = append(source, strings.Split(text, "\n")...) })
	for _, line := range source {
		if speaksOfSecrets(line) {
			dense = append(dense, line)
		}
	}
	for _, text := range []struct {
		name  string
		lines []string
	}{{"log", log}, {"source", source}, {"a name on every line", dense}, {"a secret on every line", settings}} {
		b.Run(text.name, func(b *testing.B) {
			b.SetBytes(int64(len(strings.Join(text.lines, "\n"))))
			for b.Loop() {
				Mask(text.lines, 80)
			}
		})
	}
}

func TestPasswordThatLooksLikeASelector(t *testing.T) {
	for _, text := range []string{"PASSWORD=open::sesame", "--password open->sesame"} {
		if masked, secrets := Text(text); secrets != 1 || strings.Contains(masked, "sesame") {
			t.Errorf("%q gave %q", text, masked)
		}
	}
}
