package kit

import (
	"encoding/json"
	"fmt"
)

// State is all that this seat may know of an open game, at a *Turn or at the *End.
// T is a struct of your own, map[string]any or any, as for json.Unmarshal.
// Like Options and Tell, it panics if the value does not fit T.
func State[T any](message interface{ GetStateJson() string }) T {
	return decode[T]("the state", message.GetStateJson())
}

// Options is all of an open game's options.
func Options[T any](match *Start) T {
	return decode[T]("the options", match.OptionsJson)
}

// Tell is what an open game tells this seat. For an event that is a move, told is false.
func Tell[T any](event *Event) (value T, told bool) {
	if event.TellJson == "" {
		return value, false
	}
	return decode[T]("what the game tells", event.TellJson), true
}

func decode[T any](what, text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("cannot read %s, %.200q, as %T: %v", what, text, value, err))
	}
	return value
}
