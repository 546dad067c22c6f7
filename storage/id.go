package storage

import (
	"strings"

	"github.com/lorebot/lorebot/chat"
)

// packedID is a message id as it is stored. Both platforms' ids are some 18 digits,
// and each is stored twice, so those take half a byte a character. Any other id is
// the byte unpacked and then its text. Numeric ids of one length keep their order.
type packedID []byte

const (
	idDigits = ".0123456789"
	idFiller = 0xf // completes the last byte
	unpacked = 0xff
)

func packID(id chat.MessageID) packedID {
	packed := make(packedID, (len(id)+1)/2)
	for i := range 2 * len(packed) {
		digit := idFiller
		if i < len(id) {
			if digit = strings.IndexByte(idDigits, id[i]); digit < 0 {
				return append(packedID{unpacked}, id...)
			}
		}
		packed[i/2] = packed[i/2]<<4 | byte(digit)
	}
	return packed
}

func (p packedID) id() chat.MessageID {
	if len(p) > 0 && p[0] == unpacked {
		return chat.MessageID(p[1:])
	}
	var id strings.Builder
	id.Grow(2 * len(p))
	for _, pair := range p {
		for _, digit := range [2]byte{pair >> 4, pair & 0xf} {
			if int(digit) < len(idDigits) {
				id.WriteByte(idDigits[digit])
			}
		}
	}
	return chat.MessageID(id.String())
}
