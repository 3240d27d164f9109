"""Memory: remember every card, and show no new one that is likelier to help the next seat."""

from referee.kit import Action, Card, Move, Turn


def play(turn: Turn) -> Action:
    told = (event.tell for event in turn.history if event.action is None)
    seen = {each["place"]: Card(each["card"]) for each in told}
    places = [int(str(move)) for move in turn.legal]
    known = {seen[place]: place for place in places if place in seen}
    new = [place for place in places if place not in seen]

    def partners(card: Card) -> int:
        return sum(tic in known for tic in card.tics)

    face_up = turn.state["face_up"]
    first = Card(face_up["card"]) if face_up else None
    pairing = [card for card in known if (card.is_tic(first) if first else partners(card))]
    if pairing:  # the card with fewest partners leaves most pairs for the turns that follow
        return Move(str(known[min(pairing, key=partners)]))
    if first and known:
        hits = set(first.tics).difference(seen.values())
        gifts = {tic for card in known for tic in card.tics}.difference(seen.values(), hits)
        if len(gifts) > len(hits):
            new = []
    return Move(str((new or list(known.values()))[0]))
