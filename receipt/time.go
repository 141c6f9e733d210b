package receipt

import "time"

// A Time is written as the class writes it: in UTC, with microseconds and +00:00.
// It is read from any RFC 3339 form.
type Time struct{ time.Time }

// String returns a time such as 2026-01-02T15:04:05.000000+00:00.
func (t Time) String() string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) { return []byte(`"` + t.String() + `"`), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	err := t.Time.UnmarshalJSON(data)
	t.Time = t.UTC()
	return err
}
