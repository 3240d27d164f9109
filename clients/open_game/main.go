package main

import (
	"log"

	"bot/kit"
)

// CHANGE THIS FUNCTION. Return one of turn.Legal, or kit.Move("text").
// kit.State[T](turn) is all that this seat may know, where T is your own struct or any.
// kit.Options[T](match) has the options. What it prints goes to `referee bot logs`.
func act(turn *kit.Turn, match *kit.Start) *kit.Action {
	var moves []string
	for _, action := range turn.Legal {
		if action.GetWait() == nil {
			moves = append(moves, action.GetMove())
		}
	}
	return kit.Move(moves[(uint(match.Seed)+uint(turn.Id))%uint(len(moves))])
}

func main() {
	// A kit.Bot also takes the hooks Setup, OnStart and OnEnd.
	if err := kit.Run(kit.Bot{Act: act}); err != nil {
		log.Fatal(err)
	}
}
