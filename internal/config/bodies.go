package config

import "time"

// KeepBodies says how much of sellers' answers a home keeps.
type KeepBodies struct {
	Days  *uint16 `toml:"keep_bodies_days"`
	Bytes *uint64 `toml:"keep_bodies_bytes"`
}

// MaxAge returns how long a body is kept: by default 30 days.
func (k KeepBodies) MaxAge() time.Duration {
	const day = 24 * time.Hour
	if k.Days == nil {
		return 30 * day
	}
	return time.Duration(*k.Days) * day
}

// MaxBytes returns how much the bodies may take together: by default 1 GiB.
func (k KeepBodies) MaxBytes() uint64 {
	if k.Bytes == nil {
		return 1 << 30
	}
	return *k.Bytes
}
