package redact

import (
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for _, c := range [][3]string{ // before, the secret, after
		{"id=", "AKIA" + noise(16), ""},
		{"aws_secret_access_key = ", noise(40), ""},
		{"", "AIza" + noise(35), "&x"},
		{"token ", "ghp" + "_" + noise(36), "."},
		{"", "github_pat" + "_" + noise(82), ""},
		{"", "glpat" + "-" + noise(20), ""},
		{`"`, "sk-" + "ant-api03-" + noise(90), `"`},
		{"", "sk-" + noise(48), ""},
		{"", "sk_" + "live_" + noise(24), ""},
		{"", "xoxb" + "-123-" + noise(24), ""},
		{"", "npm" + "_" + noise(36), ""},
		{"Bearer ", "eyJ" + noise(20) + ".eyJ" + noise(30) + "." + noise(43), ""},
		{`"key:\n`, "sk-" + "ant-api03-" + noise(90), `"`},
		{"aws_secret_access_key\t=\t", noise(40), ""},
		{"Authorization:\tBearer\t", noise(30), ""},
		{"-----BEGIN " + "PRIVATE KEY-----\t\n \n\t", noise(64), "\t "},
		{"key%3D", "npm" + "_" + noise(36), ""},
		{"https://me@example.com:", noise(12), "@example.com/r.git"},
		{"redis://:", "1234567890", "@db:6379"},
		{"postgres://me:", noise(6) + "/" + noise(6), "@db/x"},
		{"| -----BEGIN " + "PRIVATE KEY----- |\n| ", noise(64), " |"},
		{"postgres://me:", "p@ss:w0rd-long", "@db:5432/x"},
		{`"-----BEGIN ` + `PRIVATE KEY-----`, `\n` + noise(64) + `\n`, `-----END`},
		{"-----BEGIN RSA " + "PRIVATE KEY-----\nweb | ", noise(64), "\nnext, please."},
		{"-----BEGIN " + "PRIVATE KEY-----^M$\n", noise(64), "^M$"},
		{"", noise(64), "\n-----END OPENSSH " + "PRIVATE KEY-----"},
	} {
		if got, n := Text(c[0] + c[1] + c[2]); got != c[0]+Label+c[2] || n != 1 {
			t.Errorf("%q gives %q and a count of %d", c, got, n)
		}
	}
	for _, plain := range []string{
		"commit 3abba1c0e1f2a3b4c5d6e7f8091a2b3c4d5e6f70", "123e4567-e89b-12d3-a456-426614174000", noise(64) + "==",
		"task-runner-with-a-very-long-name-indeed-yes", "https://example.com:8080/@scope/pkg", "ssh://git@example.com:22/x",
		`{"url":"http://localhost:3000","user":"bob@example.com"}`, `{'url':'http://localhost','user':'bob@example.com'}`,
		"http://localhost:8080?email=bob@example.com", "docker://alpine:3.19@sha256:abc", "postgres://db:5432/x?user=bob@example.com",
		"git+ssh://git@example.com:owner/repo.git@v1", "http://[::1]:80?a@b",
		"-----BEGIN CERTIFICATE-----\n" + noise(64),
	} {
		if got, n := Text(plain); got != plain || n != 0 {
			t.Errorf("%q became %q", plain, got)
		}
	}
}

func TestSecretsBesideFullRows(t *testing.T) {
	line := "export T=ghp" + "_" + noise(36)
	for _, rows := range [][]string{
		{line[:20], line[20:40], line[40:]},
		{strings.Repeat("x", 20), "sk-" + noise(40)},
		{"AKIA" + noise(16), "next"},
	} {
		if got := strings.Join(Mask(rows, 20), "|"); strings.Contains(got, "Q7") {
			t.Errorf("got %q", got)
		}
	}
}
