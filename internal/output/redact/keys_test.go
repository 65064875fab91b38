package redact

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"slices"
	"strings"
	"sync"
	"testing"
)

var testKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func randomData(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // it never fails
	return data
}

func pemLines(kind string, data []byte) []string {
	return strings.Split(strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))), "\n")
}

func wrapped(text string, width int) (rows []string) {
	for row := range slices.Chunk([]byte(text), width) {
		rows = append(rows, string(row))
	}
	return rows
}

func base64Lines(data []byte, width int) []string {
	return wrapped(base64.StdEncoding.EncodeToString(data), width)
}

func privateKeys() map[string][]string {
	const private = "PRIVATE KEY"
	between := func(kind string, lines ...[]string) []string {
		return slices.Concat([]string{"-----BEGIN " + kind + "-----"}, slices.Concat(lines...), []string{"-----END " + kind + "-----"})
	}
	return map[string][]string{
		"PKCS #1": pemLines("RSA "+private, x509.MarshalPKCS1PrivateKey(testKey())),
		"PKCS #8": pemLines(private, must(x509.MarshalPKCS8PrivateKey(testKey()))),
		"OpenSSH": between("OPENSSH "+private, base64Lines(randomData(1800), 70)),
		"PGP":     between("PGP "+private+" BLOCK", []string{""}, base64Lines(randomData(1300), 64), []string{"=Ab1z"}),
	}
}

// unmasked returns the lines of a key's body that can still be read in masked.
func unmasked(key, masked []string) (left []string) {
	all := strings.Join(masked, "\n")
	for _, line := range key[1 : len(key)-1] {
		if line != "" && (strings.Contains(all, head(line, 12)) || strings.Contains(all, tail(line, 12))) {
			left = append(left, line)
		}
	}
	return left
}

func TestKeysAreMaskedHoweverTheyAreScrolled(t *testing.T) {
	for kind, key := range privateKeys() {
		for _, prefix := range []string{"", "    12\t", "+", "web-1  | ", "      "} {
			for _, height := range []int{5, 23, 100} {
				for top := range len(key) - 2 {
					screen := strings.Split(withPrefix(prefix, strings.Join(key[top:min(top+height, len(key))], "\n")), "\n")
					if left := unmasked(key, Mask(append(screen, ":"), 80)); left != nil {
						t.Errorf("%s behind %q, %d lines from %d: %q is left", kind, prefix, height, top, left)
					}
				}
			}
		}
	}
}

func TestKeyInOtherWrappings(t *testing.T) {
	for kind, key := range privateKeys() {
		for _, shown := range [][]string{key[:20], key[1:20], key[10:]} {
			var narrow []string
			for _, line := range shown {
				narrow = append(narrow, wrapped(line, 50)...)
			}
			if left := unmasked(key, []string{strings.Join(Mask(append(narrow, ":"), 50), "")}); left != nil {
				t.Errorf("%s in a narrow pager: %q is left", kind, left)
			}
		}
		for _, separator := range []string{`\n`, " "} {
			if got, n := Text(`KEY="` + strings.Join(key, separator) + `"`); got != `KEY="`+key[0]+Label+key[len(key)-1]+`"` || n != 1 {
				t.Errorf("%s on one line: %q", kind, got)
			}
		}
		if got, _ := Text("data: " + base64.StdEncoding.EncodeToString([]byte(strings.Join(key, "\n")))); got != "data: "+Label {
			t.Errorf("%s in base64: %q", kind, got)
		}
	}
	key := privateKeys()["PKCS #1"]
	if left := unmasked(key, Mask(append(key[1:len(key)-1:len(key)-1], "$"), 80)); left != nil {
		t.Errorf("without its markers, %q is left", left)
	}
	putty := slices.Concat([]string{"Private-Lines: 3"}, base64Lines(randomData(130), 64), []string{"Private-MAC: 00"})
	if left := unmasked(putty, Mask(putty, 80)); left != nil {
		t.Errorf("of PuTTY's, %q is left", left)
	}
}

func TestPublicBase64IsLeftAlone(t *testing.T) {
	template := &x509.Certificate{DNSNames: []string{"example.com"}}
	certificate := pemLines("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, testKey().Public(), testKey())))
	public := pemLines("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(testKey().Public())))
	for what, lines := range map[string][]string{
		"a certificate":           certificate,
		"a certificate's start":   certificate[:8],
		"a certificate's middle":  certificate[2 : len(certificate)-2],
		"a certificate's end":     certificate[9:],
		"a public key":            public,
		"a public key's end":      public[2:],
		"a signature":             pemLines("PGP SIGNATURE", randomData(480)),
		"what base64 prints":      base64Lines(randomData(1140), 76),
		"what openssl prints":     base64Lines(randomData(1000), 64),
		"text":                    base64Lines([]byte(strings.Repeat("Some plain text.", 60)), 64),
		"more than any key holds": base64Lines(randomData(48*300), 64),
		"SHA-256 sums":            wrapped(hex.EncodeToString(randomData(320)), 64),
	} {
		if lines = append(slices.Clone(lines), "$"); !slices.Equal(Mask(lines, 80), lines) {
			t.Errorf("%s was masked", what)
		}
	}
}
