package main

import (
	"log"

	"bot/kit"
)

// CHANGE THIS FUNCTION. Return one of turn.Legal, or kit.Move("text"), or for a move that is not
// text kit.JSONMove(value). kit.MoveValue[T](action) reads either kind.
// kit.State[T](turn) is all that this seat may know, where T is your own struct or any.
// kit.Options[T](match) has the options. What it prints goes to `referee bot logs`.
func act(turn *kit.Turn, match *kit.Start) *kit.Action {
	var moves []*kit.Action
	for _, action := range turn.Legal {
		if action.GetWait() == nil {
			moves = append(moves, action)
		}
	}
	return moves[(uint(match.Seed)+uint(turn.Id))%uint(len(moves))]
}

func main() {
	// A kit.Bot also takes the hooks Setup, OnStart and OnEnd.
	if err := kit.Run(kit.Bot{Act: act}); err != nil {
		log.Fatal(err)
	}
}
