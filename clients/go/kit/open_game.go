package kit

import (
	"encoding/json"
	"fmt"
	"reflect"

	"bot/kit/pb"
)

// State is all that this seat may know of an open game, at a *Turn or at the *End.
// T is a struct of your own, map[string]any or any, as for json.Unmarshal.
// Like Options, Tell and MoveValue, it panics if the value does not fit T.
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

// JSONMove makes the move that is this value, such as a slice of orders, as for json.Marshal.
// A string is text. It panics if the value cannot be JSON.
func JSONMove(value any) *Action {
	if text, isText := value.(string); isText {
		return Move(text)
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("cannot make a move of this %T: %v", value, err))
	}
	text := string(data)
	if text == "null" { // which is no move, so a nil slice or map means an empty one
		switch reflect.ValueOf(value).Kind() {
		case reflect.Slice:
			text = "[]"
		case reflect.Map:
			text = "{}"
		}
	}
	return &Action{Kind: &pb.Action_MoveJson{MoveJson: text}}
}

// MoveValue is a move's value, which is a string if the move is text.
// For any other action, or nil, isMove is false.
func MoveValue[T any](action *Action) (value T, isMove bool) {
	switch kind := action.GetKind().(type) {
	case *pb.Action_MoveJson:
		return decode[T]("the move", kind.MoveJson), true
	case *pb.Action_Move:
		quoted, _ := json.Marshal(kind.Move) // a string cannot fail
		return decode[T]("the move", string(quoted)), true
	}
	return value, false
}

func decode[T any](what, text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("cannot read %s, %.200q, as %T: %v", what, text, value, err))
	}
	return value
}
