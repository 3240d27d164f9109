package main

import (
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
	var news, listed []any
	if t.Id > 1 {
		return append([]*kit.Action{kit.Move("3"), kit.JSONMove(listed), kit.Resign()}, t.Legal...)[t.Id-2]
	}
	for _, action := range t.Legal {
		value, _ := kit.MoveValue[any](action)
		listed = append(listed, value)
	}
	for _, e := range t.Events {
		if value, told := kit.Tell[any](e); told {
			news = append(news, []any{value})
		}
		if value, isMove := kit.MoveValue[any](e.Action); isMove {
			news = append(news, value)
		}
	}
	options := kit.Options[map[string]any](match)
	return kit.JSONMove([]any{options, match.BankMs, t.BankMs, t.TimeLeftMs, t.IncrementMs, kit.State[any](t), news, lastEnd, t.Legal[0].GetMove(), listed})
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
