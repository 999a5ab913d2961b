package jobfiles

import (
	"regexp"
	"strings"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

var (
	secretName = regexp.MustCompile(`(?i)secret|passw(?:or)?d|passphrase|credential|api[-_]?keys?|authorization|(?:^|[-_.])(?:pass|pwd?)$`)
	// Servers also count, switch and name things by the token and the key, so with these the value decides.
	endsLikeSecret = regexp.MustCompile(`(?i)(?:keys?|token|(?:^|[-_.])(?:auth|pat))$`)
	hintsAtSecret  = regexp.MustCompile(`(?i)(?:keys?|token|auth|(?:^|[-_.])pat)[-_.]`)
	smallNumber    = regexp.MustCompile(`^-?[\d.]{1,7}$`)
	opaqueValue    = regexp.MustCompile(`^[\w+=-][\w+/=.-]{6,}$`)
	plainValue     = regexp.MustCompile(`(?i)^(?:none|null|true|false|)$`)

	// assignment is name=value or "name": value, inside a URL, a header, JSON or Python.
	assignment = regexp.MustCompile(
		`([\w.-]+)(\\*["']?\s*[:=]\s*)(\\*"(?:[^"\\]|\\[^"])*\\*"|'[^']*'|\[[^\]]*\]|(?:Bearer |Basic )?[^\s"',;&{}()]+)`)
	// knownSecret is a token by its own form, or the password of a URL.
	knownSecret = regexp.MustCompile(
		`\b(?:hf_[A-Za-z0-9]{16,}|(?:sk|nvapi)-[\w-]{16,}|gh[pousr]_\w{16,}|github_pat_\w+|AKIA[A-Z0-9]{16})|Bearer [\w.~+/=-]+`)
	urlPassword = regexp.MustCompile(`://(?:[^/@\s]+|[^/@\s:]+:[^@\s]+)@`)
)

func isSecret(name, value string) bool {
	switch {
	case plainValue.MatchString(value):
		return false
	case secretName.MatchString(name):
		return true
	case smallNumber.MatchString(value):
		return false
	}
	return endsLikeSecret.MatchString(name) || hintsAtSecret.MatchString(name) && opaqueValue.MatchString(value)
}

const longestValue = 4000

// safeValue gives a setting's value as it may be stored and shown.
func safeValue(name, value string) string {
	if isSecret(name, value) {
		return diagnosis.Hidden
	}
	// Cut before masking, a secret could lose the quote that ends it.
	return clip(withoutSecrets(clip(value, 4*longestValue)), longestValue)
}

// withoutSecrets hides the keys, tokens and passwords inside a text.
func withoutSecrets(text string) string {
	text = urlPassword.ReplaceAllString(text, "://"+diagnosis.Hidden+"@")
	var safe strings.Builder
	for {
		at := assignment.FindStringSubmatchIndex(text)
		if at == nil {
			return knownSecret.ReplaceAllString(safe.String()+text, diagnosis.Hidden)
		}
		name, value := text[at[2]:at[3]], text[at[6]:at[7]]
		safe.WriteString(text[:at[6]])
		text = text[at[6]:] // the value may hold assignments of its own
		if isSecret(name, strings.Trim(value, `"'\`)) {
			quote := value[:len(value)-len(strings.TrimLeft(value, `"'\`))]
			if strings.HasPrefix(value, "[") {
				quote = `"`
			}
			safe.WriteString(quote + diagnosis.Hidden + quote)
			text = text[len(value):]
		}
	}
}
