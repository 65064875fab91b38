package wire

import (
	"errors"
	"slices"
	"testing"
)

// sample has the varint 150 in field 1, "hi" and "" in field 2, and in field 1000 a message whose field 3 is true.
const sample = "\x08\x96\x01" + "\x12\x02hi" + "\x12\x00" + "\xc2\x3e\x02\x18\x01"

func TestWrite(t *testing.T) {
	if got := (Message{}).Int(1, 150).Text(2, "hi").Text(2, "").Nest(1000, Message{}.Bool(3, true)); string(got) != sample {
		t.Errorf("got %q", got)
	}
}

func TestRead(t *testing.T) {
	const unknownFixed32 = "\x2d\x01\x02\x03\x04"
	r := Read([]byte(unknownFixed32 + sample))
	if r.Int(1) != 150 || !slices.Equal(r.Texts(2), []string{"hi", ""}) || r.Nested(1000).Int(3) != 1 || r.Has(3) ||
		r.Nested(4).Text(1) != "" || r.Err() != nil {
		t.Errorf("got %d, %q, %v", r.Int(1), r.Texts(2), r.Err())
	}
}

func TestFaultInsideAMessageIsReportedOutside(t *testing.T) {
	r := Read(Message{}.Nest(1, Message("\x12\x05cut")))
	if text := r.Nested(1).Text(2); text != "" || !errors.Is(r.Err(), ErrMalformed) {
		t.Errorf("got %q, %v", text, r.Err())
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := Read(data)
		if each, texts := r.Each(2), r.Texts(2); len(each) != len(texts) || r.Has(2) != (len(each) > 0) {
			t.Errorf("%d messages, but %d strings", len(each), len(texts))
		}
	})
}
