package discord

import (
	"cmp"
	"strconv"
	"time"
)

// A snowflake is an id whose upper bits count milliseconds from 2015.
const (
	snowflakeEpoch = 1420070400000
	snowflakeShift = 22
)

func isSnowflake(id string) bool {
	_, err := strconv.ParseUint(id, 10, 63)
	return err == nil
}

// idTime returns when an id was made, or the zero time if it is no snowflake.
func idTime(id string) time.Time {
	n, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(n>>snowflakeShift + snowflakeEpoch).UTC()
}

// idBefore returns the greatest id that precedes t's millisecond.
func idBefore(t time.Time) string {
	elapsed := max(0, t.UnixMilli()-snowflakeEpoch)
	return strconv.FormatInt(max(0, elapsed<<snowflakeShift-1), 10)
}

func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func laterID(a, b string) string {
	if compareIDs(a, b) < 0 {
		return b
	}
	return a
}
