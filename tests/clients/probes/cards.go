package main

import (
	"fmt"
	"os"
	"strconv"

	"bot/kit"
)

var bit = map[bool]int{true: 1}

func main() {
	var cards []kit.Card
	for _, word := range os.Args[1:] {
		card, _ := strconv.Atoi(word)
		cards = append(cards, kit.Card(card))
	}
	for _, a := range cards {
		line := []any{kit.CardName(a), kit.Number(a), kit.Shape(a), kit.Colour(a)}
		for _, trait := range []string{"3", "star", "red"} {
			line = append(line, bit[kit.HasTrait(a, trait)])
		}
		for _, b := range cards {
			line = append(line, kit.Shared(a, b), bit[kit.IsTic(a, b)], bit[kit.IsSingle(a, b)], bit[kit.IsNic(a, b)])
		}
		fmt.Println(line...)
	}
	for _, count := range []int{125, 15} {
		fmt.Println("grid", kit.FindGrid(cards[:count], 4))
	}
}
