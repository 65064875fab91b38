// Package wire writes and reads protocol buffers by field number, with no schema.
package wire

import (
	"errors"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Field is a field's number.
type Field = protowire.Number

// A Message is an encoded message. Its methods each append a field, and the nil Message is an empty one.
type Message []byte

// Int appends an integer or the value of an enumeration.
func (m Message) Int(field Field, value int64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// Bool appends a boolean.
func (m Message) Bool(field Field, value bool) Message {
	return m.Int(field, int64(protowire.EncodeBool(value)))
}

// Text appends a string.
func (m Message) Text(field Field, value string) Message { return m.Nest(field, Message(value)) }

// Nest appends a message.
func (m Message) Nest(field Field, inner Message) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), inner)
}

// ErrMalformed means that some bytes are not a message.
var ErrMalformed = errors.New("a message is malformed")

// A Reader reads a message's fields. One that is absent reads as zero. It is not safe for concurrent use.
type Reader struct {
	data []byte
	err  *error // shared with the readers of the messages inside it
}

// Read returns a reader of data.
func Read(data []byte) Reader { return Reader{data, new(error)} }

// Err returns [ErrMalformed] if that was true of anything that has been read from r, or from a message inside it.
func (r Reader) Err() error { return *r.err }

// values yields each value of a field: its number if it is a varint, and its content if it has a length.
func (r Reader) values(wanted Field) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for rest := r.data; len(rest) > 0; {
			field, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				*r.err = ErrMalformed
				return
			}
			_, _, tagSize := protowire.ConsumeTag(rest)
			value := rest[tagSize:size]
			if rest = rest[size:]; field != wanted {
				continue
			}
			var number uint64
			var content []byte
			switch kind {
			case protowire.VarintType:
				number, _ = protowire.ConsumeVarint(value) // ConsumeField has checked it
			case protowire.BytesType:
				content, _ = protowire.ConsumeBytes(value)
			}
			if !yield(number, content) {
				return
			}
		}
	}
}

// Has reports whether a field is present.
func (r Reader) Has(field Field) bool {
	for range r.values(field) {
		return true
	}
	return false
}

// Int returns an integer, a boolean or the value of an enumeration.
func (r Reader) Int(field Field) (last int64) {
	for number := range r.values(field) {
		last = int64(number)
	}
	return last
}

// Text returns a string.
func (r Reader) Text(field Field) string { return string(r.Nested(field).data) }

// Nested returns a message.
func (r Reader) Nested(field Field) Reader {
	last := Reader{err: r.err}
	for _, content := range r.values(field) {
		last.data = content
	}
	return last
}

// Each returns the messages of a repeated field.
func (r Reader) Each(field Field) (all []Reader) {
	for _, content := range r.values(field) {
		all = append(all, Reader{content, r.err})
	}
	return all
}

// Texts returns the strings of a repeated field.
func (r Reader) Texts(field Field) (all []string) {
	for _, content := range r.values(field) {
		all = append(all, string(content))
	}
	return all
}
