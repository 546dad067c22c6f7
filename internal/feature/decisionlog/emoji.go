package decisionlog

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/lorebot/lorebot/chat"
)

// emojiCodes matches one or more emoji as Slack stores them, such as ":tada::+1:".
var emojiCodes = regexp.MustCompile(`(?::[\w+-]+:)+`)

// withEmoji is [withoutMarkup] for a text that holds people's names, in which only emoji are markup.
func withEmoji(text string) (spans []span) {
	done := 0
	for _, at := range emojiCodes.FindAllStringIndex(text, -1) {
		spans = append(spans, span{Text: text[done:at[0]]})
		spans, done = append(spans, emojiSpans(text[:at[0]], text[at[0]:at[1]], text[at[1]:])...), at[1]
	}
	return onOneLine(append(spans, span{Text: text[done:]}))
}

// emojiSpans returns the emoji that [emojiCodes] matched between two texts. It leaves the
// match as it is within a word such as 10:30:45 or cache:key:7.
func emojiSpans(before, codes, after string) (spans []span) {
	if !startsWord(strings.TrimSuffix(before, ".")) || !endsWord(after) {
		return []span{{Text: codes}}
	}
	for name := range strings.SplitSeq(strings.Trim(codes, ":"), "::") {
		switch picture, isKnown := emojiByName[name]; {
		case isKnown:
			spans = append(spans, span{Text: picture})
		case !strings.ContainsFunc(name, unicode.IsLetter):
			return []span{{Text: codes}}
		case !strings.HasPrefix(name, "skin-tone-"):
			// The empty span keeps it apart from the next name.
			spans = append(spans, span{Text: strings.ReplaceAll(name, "_", " "), IsEmojiName: true}, span{})
		}
	}
	return spans
}

// reactionPicture returns a reaction's emoji if it is known, and otherwise its name.
func reactionPicture(name string) string {
	if picture, isKnown := emojiByName[string(chat.Emoji(name).Base())]; isKnown {
		return picture
	}
	return name
}

// emojiByName has the emoji that are common at work. No list could have them all, since
// each workspace adds its own.
var emojiByName = map[string]string{
	"+1": "👍", "thumbsup": "👍", "-1": "👎", "thumbsdown": "👎", "ok_hand": "👌", "clap": "👏", "raised_hands": "🙌",
	"pray": "🙏", "wave": "👋", "muscle": "💪", "handshake": "🤝", "crossed_fingers": "🤞", "v": "✌️",
	"point_up": "☝️", "point_up_2": "👆", "point_down": "👇", "point_left": "👈", "point_right": "👉",
	"raised_hand": "✋", "hand": "✋", "raising_hand": "🙋", "eyes": "👀", "shrug": "🤷", "facepalm": "🤦",
	"face_palm": "🤦", "saluting_face": "🫡",

	"smile": "😄", "smiley": "😃", "grinning": "😀", "grin": "😁", "laughing": "😆", "joy": "😂", "sweat_smile": "😅",
	"slightly_smiling_face": "🙂", "simple_smile": "🙂", "upside_down_face": "🙃", "wink": "😉", "blush": "😊",
	"innocent": "😇", "heart_eyes": "😍", "sunglasses": "😎", "stuck_out_tongue": "😛", "partying_face": "🥳",
	"thinking": "🤔", "thinking_face": "🤔", "neutral_face": "😐", "confused": "😕", "grimacing": "😬",
	"disappointed": "😞", "slightly_frowning_face": "🙁", "cry": "😢", "sob": "😭", "scream": "😱", "open_mouth": "😮",
	"exploding_head": "🤯", "see_no_evil": "🙈", "skull": "💀", "robot_face": "🤖",

	"white_check_mark": "✅", "heavy_check_mark": "✔️", "ballot_box_with_check": "☑️", "x": "❌",
	"heavy_multiplication_x": "✖️", "heavy_plus_sign": "➕", "heavy_minus_sign": "➖", "no_entry": "⛔",
	"no_entry_sign": "🚫", "octagonal_sign": "🛑", "warning": "⚠️", "rotating_light": "🚨", "construction": "🚧",
	"question": "❓", "exclamation": "❗", "bangbang": "‼️", "information_source": "ℹ️", "100": "💯", "ok": "🆗",
	"new": "🆕", "red_circle": "🔴", "large_yellow_circle": "🟡", "large_green_circle": "🟢",
	"large_blue_circle": "🔵", "arrow_right": "➡️", "arrow_left": "⬅️", "arrow_up": "⬆️", "arrow_down": "⬇️",
	"one": "1️⃣", "two": "2️⃣", "three": "3️⃣", "four": "4️⃣", "five": "5️⃣",

	"tada": "🎉", "rocket": "🚀", "fire": "🔥", "sparkles": "✨", "star": "⭐", "zap": "⚡", "boom": "💥",
	"heart": "❤️", "trophy": "🏆", "dart": "🎯", "checkered_flag": "🏁", "ship": "🚢", "bug": "🐛", "bulb": "💡",
	"memo": "📝", "pushpin": "📌", "link": "🔗", "lock": "🔒", "key": "🔑", "wrench": "🔧", "hammer_and_wrench": "🛠️",
	"gear": "⚙️", "package": "📦", "mag": "🔍", "bell": "🔔", "mega": "📣", "loudspeaker": "📢", "thread": "🧵",
	"calendar": "📆", "date": "📅", "alarm_clock": "⏰", "hourglass": "⌛", "moneybag": "💰",
	"chart_with_upwards_trend": "📈", "chart_with_downwards_trend": "📉", "coffee": "☕",
}
