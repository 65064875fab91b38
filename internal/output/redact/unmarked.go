package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

// The widths to which the lines of keys are wrapped. The base64 program and MIME wrap to 76.
const pemWidth, openSSHWidth = 64, 70

// scanUnmarkedKeys masks the private keys that have neither their BEGIN nor their END line in sight, as in a pager.
func (s *scan) scanUnmarkedKeys() {
	var block []span
	for row := 0; row <= len(s.lines); row++ {
		from, to := keyLine(s.lineAt(row))
		if len(block) > 0 && to-from != block[0].to-block[0].from {
			s.maskIfKey(block)
			block = block[:0]
		}
		if from < to {
			block = append(block, span{row, from, to, blockFiller})
		}
	}
}

// keyLine returns the place of base64 that is exactly as wide as a line of a key, or an empty place.
func keyLine(line string) (from, to int) {
	if len(line) < pemWidth {
		return 0, 0
	}
	from, to = longBase64(line)
	if n := to - from; (n == pemWidth+1 || n == openSSHWidth+1) && line[from] == '+' { // a diff's sign
		from++
	}
	if n := to - from; n != pemWidth && n != openSSHWidth {
		return 0, 0
	}
	return from, to
}

// maskIfKey masks a block of full lines, and any short ones that end it, if they may be part of a private key.
func (s *scan) maskIfKey(block []span) {
	const leastInDoubt = 3
	first, last := block[0], block[len(block)-1]
	if len(block) > maxKeyLines || s.hasMarker(first.row, last.row) {
		return
	}
	var text strings.Builder
	for _, line := range block {
		text.WriteString(s.lines[line.row][line.from:line.to])
	}
	ending := s.shortLinesAfter(last)
	// Whole base64 nearly always ends in a short line. If a key's is in sight, so is its END line, unless a pager has stopped just there.
	below := last.row + len(ending) + 1
	isWhole := len(ending) > 0 && last.to-last.from == pemWidth && below < len(s.lines) && !isPagerPrompt(s.lines[below])
	if c := classify(text.String()); c == privateKey || c == randomBytes && len(block) >= leastInDoubt && !isWhole {
		s.found = append(append(s.found, block...), ending...)
	}
}

// isPagerPrompt reports whether line is the last one of less or more.
func isPagerPrompt(line string) bool { return line == ":" || hasAnyPrefix(line, "--More--", "lines ") }

// shortLinesAfter returns the short lines of base64 that end a block, given its last full line. In PGP, a checksum is the second.
func (s *scan) shortLinesAfter(last span) (ending []span) {
	for row := last.row + 1; row <= last.row+2; row++ {
		line := s.lineAt(row)
		text := line[min(last.from, len(line)):]
		isChecksum := len(text) == len("=ABCD") && text[0] == '='
		if !base64Bytes.all(text) || smalls.all(text) || !isChecksum && (len(text)%2 != 0 || ending != nil) {
			break
		}
		ending = append(ending, span{row, last.from, len(line), blockFiller})
	}
	return ending
}

// The markers of PEM, of RFC 4716 and of PuTTY.
var beginMarker, endMarker = regexp.MustCompile(`- ?BEGIN |-Lines: `), regexp.MustCompile(`- ?END `)

// hasMarker reports whether a line above or below a block says what it is.
func (s *scan) hasMarker(first, last int) bool {
	above := first - 1
	for above > first-Margin/2 && keyHeader.MatchString(head(s.lineAt(above), window)) {
		above--
	}
	below := s.lines[last+1 : min(last+4, len(s.lines))] // past a short line and a checksum
	return beginMarker.MatchString(head(s.lineAt(above), window)) || slices.ContainsFunc(below, endMarker.MatchString)
}

// contents say what some base64 holds.
type contents int

const (
	randomBytes contents = iota // which is all that the middle of most keys can be seen to be
	privateKey
	otherData
)

var (
	// privateKeySigns are bytes that only a private key has.
	privateKeySigns = []string{
		"openssh-key-v1",
		"\x02\x01\x00\x30\x0d\x06\x09\x2a\x86\x48", // PKCS #8: version 0, then the algorithm RSA
		"\x02\x01\x00\x30\x13\x06\x07\x2a\x86\x48", // the same for an elliptic curve
		"\x02\x01\x00\x30\x10\x06\x07\x2a\x86\x48",
		"\x02\x01\x00\x30\x05\x06\x03\x2b\x65", // and for Ed25519 and its kin
		"\x30\x77\x02\x01\x01\x04\x20",         // SEC 1: version 1, then a P-256 key
		"\x02\x03\x01\x00\x01\x02\x82",         // PKCS #1: the public exponent, then the private one
		"\x02\x03\x01\x00\x01\x02\x81",
	}
	// publicSigns are the identifiers of a certificate's names and extensions, and of the algorithms RSA and ECDSA.
	publicSigns = []string{"\x06\x03\x55\x04", "\x06\x03\x55\x1d", "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01", "\x2a\x86\x48\xce\x3d"}
	// fileSigns start the compressed files that look random too: gzip, zip, PNG and JPEG.
	fileSigns = []string{"\x1f\x8b\x08", "PK\x03\x04", "\x89PNG", "\xff\xd8\xff"}
)

func classify(encoded string) contents {
	if !smalls.any(encoded) || !capitals.any(encoded) {
		return otherData
	}
	encoded = strings.TrimRight(encoded, "=")
	data, err := base64.RawStdEncoding.DecodeString(encoded[:len(encoded)/4*4])
	holds := func(sign string) bool { return bytes.Contains(data, []byte(sign)) }
	switch {
	case err != nil:
		return otherData
	case slices.ContainsFunc(privateKeySigns, holds), hasRSANumbers(data):
		return privateKey
	case slices.ContainsFunc(publicSigns, holds), hasAnyPrefix(string(data[:4]), fileSigns...), !isEvenlySpread(data):
		return otherData
	}
	return randomBytes
}

// hasRSANumbers reports whether data holds two long DER integers in a row. A private RSA key has six, and a public one has one.
func hasRSANumbers(data []byte) bool {
	for i := range data {
		if n := longInteger(data[i:]); n > 0 && i+n < len(data) && longInteger(data[i+n:]) > 0 {
			return true
		}
	}
	return false
}

// longInteger returns the size of the DER integer of 128 bytes or more that data starts with, or zero.
func longInteger(data []byte) int {
	switch {
	case len(data) < 4 || data[0] != 0x02:
		return 0
	case data[1] == 0x81 && data[2] >= 0x80:
		return 3 + int(data[2])
	case data[1] == 0x82:
		return 4 + int(data[2])<<8 + int(data[3])
	}
	return 0
}

// isEvenlySpread reports whether data could be random. Text and most other files have far fewer bytes with the top bit set.
func isEvenlySpread(data []byte) bool {
	high := 0
	for _, b := range data {
		high += int(b >> 7)
	}
	return high > len(data)/4
}
