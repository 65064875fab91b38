package detect

import (
	"regexp"
	"slices"
	"strings"
)

// A Question is what a caller knows of the foreground job's wish for input. The zero Question is that of one who knows nothing.
type Question struct {
	// IsKnown is set if the caller has been told that this job takes input, or has given it some.
	IsKnown bool
	End     int64    // where the text ended then
	Prompts []uint32 // the [Screen.WaitingPrompt] of each line at which the caller has seen it wait
}

// needsAnswer matches a line that asks something. A prompt such as ">>>" or "In [2]:" only shows that a program is ready.
var needsAnswer = regexp.MustCompile(`(?i)[?？]|\by(es)?/no?\b|([^\]]|\D\])[:：]$`)

// asksNothingNew reports whether the caller knows that the job takes input, and no new question has come since.
// A prompt that comes back is not one, and nor is the output of a job that reads the keyboard all the while.
// Input may change the prompt, as cd does behind ssh, so after some has been sent any that ends as a shell's will do.
func (o Observation) asksNothingNew(sentKeys bool) bool {
	prompt := o.Screen.WaitingPrompt()
	isFamiliar := slices.Contains(o.Known.Prompts, prompt) || sentKeys && strings.ContainsAny(o.Screen.PromptEnd(), shellPromptEnds)
	isAskedAgain := o.Screen.Text.End != o.Known.End && needsAnswer.MatchString(o.Screen.Text.CaretLine().Text())
	return o.Known.IsKnown && (prompt == 0 || isFamiliar && !isAskedAgain)
}
