"""A parking meter whose features are chosen at start-up: `python3 meter.py Card LongStay`.

It reads a command such as `card 90` from each line, and answers with a line such as `ticket 90; receipt 180`.
"""

import sys

CENTS_PER_MINUTE = 2
MINUTES_PER_COIN = 60

Outputs = list[tuple[str, int]]


class Meter:
    def __init__(self, features: list[str]) -> None:
        self.takes_cards = "Card" in features
        self.prints_receipts = "Receipt" in features
        self.longest = 240 if "LongStay" in features else 120
        self.paid = 0

    def handle(self, command: str, numbers: list[int]) -> Outputs | None:
        """What the meter shows and prints, or None if it refuses the command."""
        match command, numbers:
            case "coin", [] if self.paid >= self.longest:
                return [("refund", 1)]
            case "coin", []:
                self.paid += MINUTES_PER_COIN
                return [("show", self.paid)]
            case "print", [] if self.paid:
                return [("ticket", self.clear())]
            case "abort", [] if self.paid:
                return [("refund", self.clear() // MINUTES_PER_COIN)]
            case "card", [minutes] if self.takes_cards and not self.paid:
                return self.charge(minutes)
        return None

    def clear(self) -> int:
        paid, self.paid = self.paid, 0
        return paid

    def charge(self, minutes: int) -> Outputs:
        if minutes > self.longest:
            return [("limit", self.longest)]
        # The seeded fault: the price is kept in one byte, which only a long stay overflows.
        price = minutes * CENTS_PER_MINUTE % 256
        receipt = [("receipt", price)] if self.prints_receipts else []
        return [("ticket", minutes), *receipt]


def main() -> None:
    meter = Meter(sys.argv[1:])
    for command, *numbers in filter(None, map(str.split, sys.stdin)):
        outputs = meter.handle(command, [int(number) for number in numbers])
        shown = "; ".join(f"{name} {number}" for name, number in outputs or [])
        print("refused" if outputs is None else shown, flush=True)


if __name__ == "__main__":
    main()
