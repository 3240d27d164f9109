// A bot for the TIC card games.
package main

import (
	"log"

	"bot/kit"
)

// CHANGE THIS FUNCTION. It chooses the bot's action, in the four TIC games.
// What it prints goes to `referee bot logs`.
func act(turn *kit.Turn, match *kit.Start) *kit.Action {
	if match.Game == "gridsy" {
		if grid := kit.FindGrid(turn.View.Hand, int(match.Options.GetSize())); grid != nil {
			return kit.Call(grid)
		}
	}
	var moves []*kit.Action
	for _, action := range turn.Legal {
		if action.GetWait() == nil {
			moves = append(moves, action)
		}
	}
	if len(moves) == 0 {
		return kit.Wait()
	}
	return moves[int(turn.Id)%len(moves)]
}

func main() {
	// A kit.Bot also takes the hooks Setup, OnStart and OnEnd.
	if err := kit.Run(kit.Bot{Act: act}); err != nil {
		log.Fatal(err)
	}
}
