package secret

import (
	"crypto/rand"
	"encoding/base32"
	"strings"
)

const accessTokenPrefix = "lore_"

// accessToken matches what [NewAccessToken] makes.
var accessToken = newShape(accessTokenPrefix+`[A-Z2-7]{52}`, accessTokenPrefix)

// NewAccessToken returns a bearer token of 256 random bits, in a form that [Mask] knows.
func NewAccessToken() String {
	var random [32]byte
	_, _ = rand.Read(random[:]) // It never fails.
	return String(accessTokenPrefix + base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(random[:]))
}

// AccessTokensIn returns whatever in a text has the form of a [NewAccessToken].
func AccessTokensIn(text string) (found []String) {
	if !strings.Contains(text, accessTokenPrefix) {
		return nil
	}
	for _, token := range accessToken.pattern.FindAllString(text, -1) {
		found = append(found, String(token))
	}
	return found
}
