"""The two ways in which a handler goes through its seats. The first seat in hand is `%v.seat`.

A handler takes a set of seats, never an empty one, and gives those that go on to the next step.
"""

from abc import ABC, abstractmethod

from llref.semantics.jit.words import Code, Emitted, NoVector
from llref.semantics.words import Word


class Seats(ABC):
    code: Code

    @abstractmethod
    def put(self, word: Word, place: str) -> None:
        """Stores for the seats that are still in the step."""

    @abstractmethod
    def leave_if(self, condition: Word, *notes: tuple[Word, str]) -> None:
        """The seats that leave store each word at its place."""

    def skip_if(self, condition: Word) -> None:
        """Goes on to the next step at once."""
        raise NoVector

    def repeat(self) -> None:
        raise NoVector

    @abstractmethod
    def loop(self) -> str:
        """The handler's body."""


class OneByOne(Seats):
    def __init__(self) -> None:
        self.code = Code()
        self._after = "stays"

    def put(self, word: Word, place: str) -> None:
        self.code.lines.append(f"store {word}, ptr {place}")

    def leave_if(self, condition: Word, *notes: tuple[Word, str]) -> None:
        self._branch(condition, "leaves", *(f"store {word}, ptr {place}" for word, place in notes))

    def skip_if(self, condition: Word) -> None:
        self._branch(condition, "stays")

    def repeat(self) -> None:
        self._after = "body"

    def _branch(self, condition: Word, to: str, *lines: str) -> None:
        label = f"b{len(self.code.lines)}"
        branch = f"br {condition}, label %{label}.yes, label %{label}.no"
        self.code.lines += [branch, f"{label}.yes:", *lines, f"br label %{to}", f"{label}.no:"]

    def loop(self) -> str:
        prologue, body = map("\n".join, (self.code.prologue, self.code.lines))
        return f"""
start:
{prologue}
br label %seat
seat:
%rest = phi i64 [ %running, %start ], [ %rest.next, %next ]
%going = phi i64 [ %running, %start ], [ %going.next, %next ]
%v.seat = call i64 @llvm.cttz(i64 %rest, i1 true)
%below = sub i64 %rest, 1
%rest.next = and i64 %rest, %below
br label %body
body:
{body}
br label %{self._after}
stays:
br label %next
leaves:
%own = xor i64 %rest, %rest.next
%fewer = xor i64 %going, %own
br label %next
next:
%going.next = phi i64 [ %going, %stays ], [ %fewer, %leaves ]
%more = icmp ne i64 %rest.next, 0
br i1 %more, label %seat, label %done
done:
ret i64 %going.next"""


class ByEights(Seats):
    """Computes for idle seats too, and keeps nothing of it. Raises NoVector for what is not so."""

    def __init__(self) -> None:
        self.code = Code(8)
        self._given = Emitted(self.code, "%v.given", 1)
        self._live: Word = self._given

    def put(self, word: Word, place: str) -> None:
        self._put_if(self._live, word, place)

    def leave_if(self, condition: Word, *notes: tuple[Word, str]) -> None:
        for word, place in notes:
            self._put_if(self._live & condition, word, place)
        self._live &= ~condition

    def _put_if(self, condition: Word, word: Word, place: str) -> None:
        assert isinstance(word, Emitted)
        new = condition.select(word, self.code.load(place, word.bits))
        self.code.lines.append(f"store {new}, ptr {place}, align 1")

    def loop(self) -> str:
        prologue, body = map("\n".join, (self.code.prologue, self.code.lines))
        return f"""
start:
{prologue}
%lowest = call i64 @llvm.cttz(i64 %running, i1 true)
%first = and i64 %lowest, -8
br label %seats
seats:
%v.seat = phi i64 [ %first, %start ], [ %seat.next, %seats ]
%going = phi i64 [ 0, %start ], [ %going.next, %seats ]
%rest = lshr i64 %running, %v.seat
%eight = trunc i64 %rest to i8
%v.given = bitcast i8 %eight to <8 x i1>
{body}
%stay = bitcast {self._live} to i8
%wide = zext i8 %stay to i64
%placed = shl i64 %wide, %v.seat
%going.next = or i64 %going, %placed
%seat.next = add i64 %v.seat, 8
%more = icmp ugt i64 %rest, 255
br i1 %more, label %seats, label %done
done:
ret i64 {"%running" if self._live is self._given else "%going.next"}"""
