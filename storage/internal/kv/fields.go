package kv

// Fields reads a record's CBOR one item at a time, without reflection. It knows only the
// plainest forms. After anything else it returns zeros, and [Fields.Done] reports false:
// the caller then turns to [Decode], which knows every form, and reports damage.
type Fields struct {
	rest   string
	failed bool
}

// FieldsOf returns a reader of a stored value. It copies the value once, and all its texts share that copy.
func FieldsOf(value []byte) Fields { return Fields{rest: string(value)} }

// The major types of CBOR, in the high three bits of an item's first byte (RFC 8949).
const (
	unsignedItem = 0 << 5
	bytesItem    = 2 << 5
	textItem     = 3 << 5
	arrayItem    = 4 << 5
	mapItem      = 5 << 5

	falseItem, trueItem = 0xf4, 0xf5
)

// Done reports whether all of the value was read, and was as expected.
func (f *Fields) Done() bool { return !f.failed && len(f.rest) == 0 }

// Require gives up on the value unless ok is true.
func (f *Fields) Require(ok bool) {
	if !ok {
		f.rest, f.failed = "", true
	}
}

// head reads the start of an item, and returns its number: a value, or a length.
func (f *Fields) head(major byte) (n uint64) {
	// The low five bits are the number itself, or say that it follows in 1, 2, 4 or 8 bytes.
	const inOneByte, inEightBytes = 24, 27
	if len(f.rest) == 0 || f.rest[0]-major > inEightBytes {
		f.Require(false)
		return 0
	}
	low := f.take(1)[0] - major
	if low < inOneByte {
		return uint64(low)
	}
	for _, b := range []byte(f.take(1 << (low - inOneByte))) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (f *Fields) take(size uint64) (taken string) {
	if f.Require(size <= uint64(len(f.rest))); f.failed {
		return ""
	}
	taken, f.rest = f.rest[:size], f.rest[size:]
	return taken
}

// count reads the number of elements of an array or a map, each of which takes at least a byte.
func (f *Fields) count(major byte) int {
	n := f.head(major)
	if f.Require(n <= uint64(len(f.rest))); f.failed {
		return 0
	}
	return int(n)
}

// Array reads the start of an array, and returns its length.
func (f *Fields) Array() int { return f.count(arrayItem) }

// AtMap reports whether the next item is a map.
func (f *Fields) AtMap() bool { return len(f.rest) > 0 && f.rest[0]>>5 == mapItem>>5 }

// Map reads a map whose keys are ascending numbers. It calls read with each, to read that key's value.
func (f *Fields) Map(read func(key uint64)) {
	var previous uint64
	for range f.count(mapItem) {
		key := f.head(unsignedItem)
		if f.Require(key > previous); f.failed {
			return
		}
		read(key)
		previous = key
	}
}

// Bool reads a boolean.
func (f *Fields) Bool() bool {
	item := f.take(1)
	f.Require(len(item) == 1 && (item[0] == falseItem || item[0] == trueItem))
	return !f.failed && item[0] == trueItem
}

// Bytes reads a byte string.
func (f *Fields) Bytes() []byte { return []byte(f.take(f.head(bytesItem))) }

// ReadText reads a text string.
func ReadText[T ~string](f *Fields, to *T) { *to = T(f.take(f.head(textItem))) }

// ReadNumber reads an integer that is not negative.
func ReadNumber[T ~uint8 | ~uint32 | ~uint64 | ~int | ~int64](f *Fields, to *T) {
	n := f.head(unsignedItem)
	*to = T(n)
	f.Require(*to >= 0 && uint64(*to) == n)
}
