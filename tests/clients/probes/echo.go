package main

import (
	"encoding/json"
	"fmt"
	"log"

	"bot/kit"
	"bot/kit/pb"
)

func steps(events []*pb.Event) (words []any) {
	for _, e := range events {
		words = append(words, e.Tick, e.Seat, e.Action.GetPlay().Card, e.Outcome)
	}
	return words
}

var lastEnd any

func actOpen(t *kit.Turn, match *kit.Start) *kit.Action {
	if int(t.Id) <= len(t.Legal) {
		return t.Legal[t.Id-1]
	}
	if int(t.Id) > len(t.Legal)+1 {
		return kit.Resign()
	}
	var news []any
	for _, e := range t.Events {
		if value, told := kit.Tell[any](e); told {
			news = append(news, []any{value})
		} else {
			news = append(news, e.Action.GetMove())
		}
	}
	options := kit.Options[map[string]any](match)
	heard, _ := json.Marshal([]any{options, match.BankMs, t.BankMs, t.TimeLeftMs, t.IncrementMs, kit.State[any](t), news, lastEnd})
	return kit.Move(string(heard))
}

func main() {
	actions := []*kit.Action{
		kit.Play(354, 352), kit.Challenge(352), kit.Swap(354, 111), kit.Call([]kit.Card{354, 352}),
		kit.Draw(), kit.Give(354, 2), kit.Ask(2, "red"), kit.Wait(), kit.Resign(),
	}
	err := kit.Run(kit.Bot{
		Setup: func() error { _, err := fmt.Println("setup"); return err },
		OnStart: func(s *kit.Start) {
			if s.Game == "nim" {
				return
			}
			fmt.Println("start", s.Game, s.Seat, s.Players, s.Seed, s.MoveMs, s.Clock, s.TickMs, s.Params["depth"])
			o := s.Options
			fmt.Println(*o.DeckSize, *o.Catch, *o.Size, *o.HandSize, *o.GiftOn, *o.SkipOn, *o.Ending)
		},
		Act: func(t *kit.Turn, match *kit.Start) *kit.Action {
			if match.Game == "nim" {
				return actOpen(t, match)
			}
			fmt.Println(t.GetBankMs(), t.TimeLeftMs, t.IncrementMs, "turn", match.Game, t.Id, t.Tick, t.LastThinkUs, steps(t.Events))
			v := t.View
			fmt.Println(v.Hand, v.Centre, v.HandSizes, v.Stock, v.Frozen, v.Pairs, v.OpenHands[1].Cards)
			return actions[t.Id-1]
		},
		OnEnd: func(e *kit.End) {
			if e.StateJson != "" {
				lastEnd = []any{e.RealScores, kit.State[struct{ Left int }](e)}
				return
			}
			fmt.Println("end", e.Ranks, e.Scores, e.Reason, steps(e.Events))
		},
	})
	if err != nil {
		log.Fatal(err)
	}
}
