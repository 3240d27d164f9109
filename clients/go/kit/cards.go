package kit

import (
	"fmt"
	"slices"
	"strconv"
)

// Card has a digit each for number, shape and colour: 354 is three orange stars. 0 is hidden.
type Card = int32

const gridTries = 20_000

var (
	shapes  = [...]string{"", "circle", "crescent", "triangle", "square", "star"}
	colours = [...]string{"", "violet", "cyan", "yellow", "orange", "red"}
)

// Number is from 1 to 5.
func Number(card Card) int { return int(card / 100) }

// Shape is a word such as "star".
func Shape(card Card) string { return shapes[card/10%10] }

// Colour is a word such as "orange".
func Colour(card Card) string { return colours[card%10] }

// CardName is the card as people write it: "3-star-orange".
func CardName(card Card) string {
	if card == 0 {
		return "hidden"
	}
	return fmt.Sprintf("%d-%s-%s", Number(card), Shape(card), Colour(card))
}

// HasTrait reports whether trait, "1" to "5" or a shape or a colour, describes the card.
func HasTrait(card Card, trait string) bool {
	return trait == strconv.Itoa(Number(card)) || trait == Shape(card) || trait == Colour(card)
}

// Shared counts the traits that two cards have in common.
func Shared(a, b Card) int {
	count := 0
	for range 3 {
		if a%10 == b%10 {
			count++
		}
		a, b = a/10, b/10
	}
	return count
}

// IsTic reports whether the cards have two traits in common.
func IsTic(a, b Card) bool { return Shared(a, b) == 2 }

// IsSingle reports whether the cards have one trait in common.
func IsSingle(a, b Card) bool { return Shared(a, b) == 1 }

// IsNic reports whether the cards have no trait in common.
func IsNic(a, b Card) bool { return Shared(a, b) == 0 }

// FindGrid returns a Gridsy grid of these cards, row by row, or nil.
// The search is short, so it can miss one.
func FindGrid(cards []Card, size int) []Card {
	// The first cell cards are the grid so far, and the rest are still to place.
	order := slices.Clone(cards)
	tries := gridTries
	var fill func(cell int) bool
	fill = func(cell int) bool {
		if cell == size*size {
			return true
		}
		for next := cell; next < len(order) && tries > 0; next++ {
			if cell%size > 0 && IsNic(order[next], order[cell-1]) {
				continue
			}
			if cell >= size && IsNic(order[next], order[cell-size]) {
				continue
			}
			tries--
			order[cell], order[next] = order[next], order[cell]
			if fill(cell + 1) {
				return true
			}
			order[cell], order[next] = order[next], order[cell]
		}
		return false
	}
	if !fill(0) {
		return nil
	}
	return order[:size*size]
}
