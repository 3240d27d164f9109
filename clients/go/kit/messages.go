package kit

import "bot/kit/pb"

type (
	// Start says that a match begins.
	Start = pb.Start
	// Turn asks the bot to act.
	Turn = pb.Turn
	// End gives a match's result.
	End = pb.End
	// Event is a seat's step, or something that an open game tells this seat.
	Event = pb.Event
	// Action is one thing that a seat does. GetPlay, GetSwap and so on are nil for other kinds.
	Action = pb.Action
)

// Play lays card on the centre card on, or in Go Ticking pairs it with the new card on.
func Play(card, on Card) *Action {
	return &Action{Kind: &pb.Action_Play{Play: &pb.Play{Card: card, On: on}}}
}

// Challenge claims that a centre card was no Tic.
func Challenge(card Card) *Action {
	return &Action{Kind: &pb.Action_Challenge{Challenge: &pb.Challenge{Card: card}}}
}

// Swap trades one's own card give for the centre card take.
func Swap(give, take Card) *Action {
	return &Action{Kind: &pb.Action_Swap{Swap: &pb.Swap{Give: give, Take: take}}}
}

// Call claims a finished grid, row by row.
func Call(grid []Card) *Action {
	return &Action{Kind: &pb.Action_Call{Call: &pb.Call{Grid: grid}}}
}

// Draw takes the top card of the stock.
func Draw() *Action {
	return &Action{Kind: &pb.Action_Draw{Draw: &pb.Draw{}}}
}

// Give hands card to the seat to.
func Give(card Card, to int32) *Action {
	return &Action{Kind: &pb.Action_Give{Give: &pb.Give{Card: card, To: to}}}
}

// Ask asks a seat for a card with a trait.
func Ask(seat int32, wanted string) *Action {
	return &Action{Kind: &pb.Action_Ask{Ask: &pb.Ask{Seat: seat, Wanted: wanted}}}
}

// Move makes the move with this text, in an open game. To read one, use GetMove.
func Move(text string) *Action {
	return &Action{Kind: &pb.Action_Move{Move: text}}
}

// Resign gives up the match: a loss, but no fault. It is always allowed, and never listed.
func Resign() *Action {
	return &Action{Kind: &pb.Action_Resign{Resign: &pb.Resign{}}}
}

// Wait sleeps until the table changes, or in a game of turns declines.
func Wait() *Action {
	return &Action{Kind: &pb.Action_Wait{Wait: &pb.Wait{}}}
}
