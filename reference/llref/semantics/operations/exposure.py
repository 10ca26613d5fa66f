"""How the outside reads and writes memory: at an unknown call, and when the function has ended.

Globals and the caller's objects have the same addresses in both runs, so their written bytes are
compared by address. An alloca or an internal global may lie anywhere, or be replaced by another
object. The outside reaches those only through *handles*, the pointers that it was shown, and does
the same through the target's nth handle as through the source's.
"""

from collections.abc import Iterable

from llref.semantics.machine import (
    CHOSEN,
    POISON,
    UNDEF,
    Control,
    Lane,
    Machine,
    Map,
    Space,
    Status,
    Table,
)
from llref.semantics.operations import cells
from llref.semantics.operations.cells import PRESENT, UNSHOWN, Written
from llref.semantics.operations.memory import check_access
from llref.semantics.operations.objects import (
    CALLERS,
    CONSTANT,
    HIDDEN,
    PINNED,
    SUPPLIED,
    WRITABLE,
    Life,
    Object,
)
from llref.semantics.operations.observations import decide, show, stop_if_wrong
from llref.semantics.operations.pointers import Pointer
from llref.semantics.operations.promises import (
    EXCLUDED,
    KEEP_SHIFT,
    OTHER_SHIFT,
    PROTECTED,
    Right,
    rights_of,
)
from llref.semantics.operations.records import Field, Record, header
from llref.semantics.words import Word

MEMORY, ADDRESS, PROVENANCE = "memory", "a pointer", "the object that a pointer is based on"
EQUALITY = "whether a pointer equals an earlier one"
_MOST_HANDLES = 32
_MOST_KEPT = 8
_BYTES_BEFORE, _BYTES_AFTER, _BYTES_WRITTEN = 256, 1024, 256
"""How far from a handle the outside reads, and how much it writes."""
_LEAST_WRITTEN = 8
"""A callee writes this much of a caller's object even if the source has not needed any of it."""
HANDLE_SHIFT = 12


class Handle(Record):
    table = Table.HANDLES
    address = Field()
    provenance = Field()
    rights = Field()
    """What the current call may do through it, and what later calls may."""
    epoch = Field()
    exact_size = Field()
    """The size of a `byval` argument, or zero."""
    is_whole = Field()
    """Whether it leads to a visible object, which is read and written as a whole."""

    def pointer(self) -> Pointer:
        return Pointer(self.address, self.provenance, self.machine.state(0))


def current_event(m: Machine) -> Word:
    return m.get(Control.EVENTS) + 1


def usable_rights(m: Machine, pointer: Pointer) -> Word:
    """Gives `rights_of`, less what the object itself rules out."""
    target = pointer.object(m)
    lost = target.traits.has(CONSTANT).pick(Right.WRITE | Right.KEEP_WRITE, 0)
    lost |= target.traits.has(CALLERS).pick(0, Right.FREE)
    lost |= (target.life.ule(Life.DORMANT) | pointer.state.has(POISON | UNDEF)).pick(Right.ALL, 0)
    return rights_of(m, pointer) & ~lost


def cautious(m: Machine, pointer: Pointer, rights: Word) -> Word:
    """Gives those rights that the outside can use without making the source's run undefined."""
    is_unsafe = pointer.state.ne(0) | pointer.is_guessed | ~pointer.object(m).is_intact
    rights &= ~rights.has(EXCLUDED).pick(Right.ACCESS | Right.FREE, 0)
    rights &= ~pointer.object(m).life.ugt(Life.UNSTABLE).pick(Right.WRITE, 0)
    rights &= ~rights.has(Right.WRITE).pick(0, Right.FREE)
    return is_unsafe.pick(0, rights & Right.ALL)


def use_rights(m: Machine, pointer: Pointer, limit: Word) -> tuple[Word, Word]:
    """Gives the rights that the outside uses, which the target must grant, and `usable_rights`."""
    rights = usable_rights(m, pointer)
    used = decide(m, cautious(m, pointer, rights) & limit)
    lacks = (used & ~(rights & limit)).ne(0)
    reason = "the outside uses a pointer in a way that its attributes or its object rule out"
    m.halt_if(lacks & ~pointer.is_guessed, Status.UB, reason)
    return used, rights


def show_pointer(m: Machine, pointer: Pointer, limit: Word, exact_size: Word) -> None:
    """Hands a pointer to the outside, with at most these rights."""
    target = pointer.object(m)
    is_opaque = decide(m, pointer.is_hidden | exact_size.ne(0))
    state = is_opaque.pick(pointer.state & POISON + UNDEF, pointer.state)
    show(m, Lane(is_opaque.pick(0, pointer.address), state), ADDRESS)
    is_known = ~pointer.is_guessed & ~pointer.state.has(POISON)
    identity = is_opaque.pick(target.identity, pointer.number)
    # A pointer that was chosen may have had any object, and one that equals null may become null.
    is_telling = is_known & pointer.state.eq(0) & pointer.address.ne(0)
    expected = decide(m, is_telling.pick(identity, 0))
    for _ in m.when(expected.ne(0) & is_known & (identity.ne(0) | ~is_opaque)):
        m.compare(Lane(expected, m.state(0)), Lane(identity, m.state(0)), PROVENANCE)
    stop_if_wrong(m)
    used, rights = use_rights(m, pointer, limit)
    # A callee that reaches all visible memory needs no handle for it.
    is_covered = (m.get(Control.ACTIONS) >> OTHER_SHIFT & used ^ used).field(0, 2).eq(0)
    is_needed = is_opaque | ~is_covered | rights.has(PROTECTED)
    for _ in m.when(is_opaque & used.has(Right.KEEP_READ) & exact_size.eq(0)):
        _compare_with_handles(m, pointer)
    is_whole = decide(m, ~is_opaque & ~rights.has(PROTECTED) & target.traits.has(SUPPLIED))
    for _ in m.when(is_whole & used.has(Right.READ) & ~is_covered):
        target.shown_at = current_event(m)
    has_room = m.get(Control.HANDLE_COUNT).ult(_MOST_HANDLES)
    for _ in m.when(decide(m, is_needed & has_room & used.has(Right.ACCESS | Right.KEEP_READ))):
        new = Handle(m, m.take(Control.HANDLE_COUNT))
        new.address, new.provenance = m.settle(pointer.address), m.settle(pointer.provenance)
        new.rights, new.epoch, new.exact_size = used, target.epoch, exact_size
        new.is_whole = is_whole.resize(64)


def _compare_with_handles(m: Machine, pointer: Pointer) -> None:
    """Shows whether a hidden pointer equals each of those that the outside may have kept.

    An object of no bytes may share its address with any other.
    """
    own = pointer.object(m)
    for index in m.each(m.get(Control.HANDLE_COUNT)):
        handle = Handle(m, index)
        kept = handle.pointer().object(m)
        is_distinct = (
            kept.life.eq(Life.ALIVE) & ~kept.traits.has(CONSTANT) & kept.epoch.eq(handle.epoch)
        )
        is_distinct &= kept.low.ne(kept.high) & own.low.ne(own.high)
        for _ in m.when(decide(m, is_distinct & handle.rights.has(Right.KEEP_READ))):
            show(m, Lane(handle.address.eq(pointer.address), m.state(0)), EQUALITY)


def _compare_cells(m: Machine, expected: Word, seen: Word, address: Word) -> None:
    """Compares two bytes. Most are equal and plain data, which needs no closer look."""
    is_plain = ~(expected | seen).has(~(PRESENT | UNSHOWN | cells.UNTYPED | cells.DATA))
    for _ in m.when(~is_plain | (expected ^ seen).has(cells.DATA)):
        _compare_unlike_cells(m, expected, seen, address)


def _compare_unlike_cells(m: Machine, expected: Word, seen: Word, address: Word) -> None:
    """A hidden address may differ, and undef may be anything but poison."""
    source, target = Lane(*cells.lane_of(m, expected)), cells.lane_of(m, seen)
    has_any_sign = expected.has(cells.ANY_TOP_BIT)
    is_covered = has_any_sign & seen.has(cells.ANY_TOP_BIT)
    source = m.either(
        has_any_sign,
        Lane(source.value & 0x7F | target.value & 0x80, source.state & ~CHOSEN),
        source,
    )
    target = Lane(target.value, is_covered.pick(target.state & ~CHOSEN, target.state))
    is_free = cells.is_of_hidden_pointer(expected) | source.state.has(UNDEF)
    source = Lane(source.value, is_free.pick(cells.state_of(expected), source.state))
    m.compare(source, m.either(is_free, Lane(source.value, target.state & POISON), target),
              MEMORY, address)  # fmt: skip


def _show_byte(m: Machine, target: Object, address: Word, cell: Word) -> Word:
    """Lets the outside read a byte, and any pointer that starts there. Gives the source's byte."""
    m.note_shown(cells.state_of(cell))
    expected = decide(m, cell)
    for _ in m.when(m.is_replaying):
        _compare_cells(m, expected, cell, address)
    is_first = expected.field(cells.POSITION_SHIFT, 3).eq(0) & ~expected.has(POISON | UNDEF)
    for _ in m.when(cells.is_of_pointer(expected) & is_first):
        stop_if_wrong(m)
        cells.supply(m, target, address, header(m).pointer_bytes)
        pointer = cells.read_pointer(m, target, address)
        for _ in m.when(decide(m, ~pointer.is_guessed & pointer.number.ne(0))):
            # What a pointer in memory leads to is no memory of the arguments'.
            access = m.get(Control.ACTIONS) >> OTHER_SHIFT & Right.ACCESS
            show_pointer(
                m, pointer, access | Right.ALL & ~(Right.FREE | Right.ACCESS), m.constant(0)
            )
    return expected


def _visible_objects(m: Machine) -> Iterable[Object]:
    """Yields the visible globals, and the caller's objects that the source has met so far."""
    image = header(m)
    count = image.visible_count
    for index in m.each(count + decide(m, m.get(Control.CALLER_OBJECTS))):
        listed = m.load(Table.IMAGE, image.visibles + index)
        yield Object(m, index.ult(count).pick(listed, image.global_count + 1 + index - count))


def select_objects(m: Machine) -> None:
    """Marks the visible objects that the current event can read without being given a pointer."""
    for target in _visible_objects(m):
        for _ in m.when(decide(m, _open_rights(m, target).has(Right.READ))):
            target.shown_at = current_event(m)


def _open_rights(m: Machine, target: Object) -> Word:
    rights = m.variable(m.constant(0))
    for _ in m.when(
        ~m.is_replaying & ((target.traits & HIDDEN + CONSTANT + SUPPLIED).eq(SUPPLIED))
    ):
        pointer = Pointer.to(target, target.low)
        rights.value = cautious(m, pointer, usable_rights(m, pointer))
    return rights.value


def read_visible_memory(m: Machine) -> None:
    """Compares the selected objects' bytes that either run wrote since they were last read."""
    count = m.get(Control.WRITTEN_COUNT)
    cells.spend_on_bytes(m, count)
    # The source lists the bytes that it wrote, and the target shows its own at those addresses.
    at, is_listing = m.variable(m.constant(0)), m.variable(m.constant(1, 1))
    for _ in m.loop(lambda: is_listing.value):
        number, address = m.variable(m.constant(0)), m.variable(m.constant(0))
        for _ in m.loop(lambda: ~m.is_replaying & number.value.eq(0) & at.value.ult(count)):  # noqa: B023
            entry = Written(m, at.value)
            number.value, address.value = _is_due(m, entry).pick(entry.object, 0), entry.address
            at.value += 1
        target = Object(m, decide(m, number.value))
        is_listing.value = target.number.ne(0)
        for _ in m.when(is_listing.value):
            _show_written(m, target, decide(m, address.value))
    # Whatever else the target wrote must be what the source left there.
    for index in m.each(m.is_replaying.pick(count, 0)):
        for _ in m.when(_is_due(m, entry := Written(m, index))):
            target, here = Object(m, entry.object), entry.address
            expected = m.variable(m.fetch(Map.RUN, Space.SHOWN.at(target.epoch), here))
            for _ in m.when(~expected.value.has(PRESENT)):
                cells.supply(m, target, here, m.constant(1))
                expected.value = cells.initial_cell(m, target, here)
            _compare_cells(m, expected.value, _mark_shown(m, target, here), here)


def _is_due(m: Machine, entry: Written) -> Word:
    target = Object(m, entry.object)
    is_new = cells.written_cell(m, target, entry.address).has(UNSHOWN)
    return is_new & target.shown_at.eq(current_event(m))


def _mark_shown(m: Machine, target: Object, address: Word) -> Word:
    cell = cells.written_cell(m, target, address)
    m.put(Map.RUN, Space.BYTES.at(target.epoch), address, cell & ~UNSHOWN)
    return cell


def _show_written(m: Machine, target: Object, address: Word) -> None:
    written = _mark_shown(m, target, address)
    cell = m.variable(written & ~UNSHOWN | target.life.eq(Life.DISCARDED).pick(POISON, 0))
    for _ in m.when(~written.has(PRESENT)):
        cells.supply(m, target, address, m.constant(1))
        cell.value = cells.initial_cell(m, target, address)
    expected = _show_byte(m, target, address, cell.value)
    for _ in m.when(m.is_replaying):
        m.put(Map.RUN, Space.SHOWN.at(target.epoch), address, expected)


def renew_handles(m: Machine, effects: Word) -> None:
    """Settles what this event may do through the handles that earlier calls have kept."""
    for index in m.each(m.get(Control.HANDLE_COUNT)):
        handle = Handle(m, index)
        is_current = decide(m, handle.pointer().object(m).epoch.eq(handle.epoch))
        kept = is_current.pick(handle.rights & Right.KEEP_READ + Right.KEEP_WRITE, 0)
        limit = kept >> KEEP_SHIFT & effects >> OTHER_SHIFT
        handle.rights = kept | use_rights(m, handle.pointer(), limit)[0]


def _bytes_before(pointer: Pointer, target: Object) -> Word:
    size = (pointer.address - target.low).umin(_BYTES_BEFORE)
    return target.contains(pointer.address, 0).pick(size, 0)


def _bytes_after(pointer: Pointer, target: Object, most: int) -> Word:
    return target.contains(pointer.address, 0).pick((target.high - pointer.address).umin(most), 0)


def read_through_handles(m: Machine) -> None:
    """Compares the bytes around each handle. The pointers among them become handles in turn."""
    index = m.variable(m.constant(0))
    for _ in m.loop(lambda: index.value.ult(m.get(Control.HANDLE_COUNT))):
        handle = Handle(m, index.value)
        index.value += 1
        for _ in m.when(handle.rights.has(Right.READ) & handle.is_whole.eq(0)):
            pointer, exact = handle.pointer(), handle.exact_size
            target = pointer.object(m)
            after = exact.ne(0).pick(exact, _bytes_after(pointer, target, _BYTES_AFTER))
            before = decide(m, exact.ne(0).pick(0, _bytes_before(pointer, target)))
            start, size = pointer.moved(-before), m.settle(decide(m, before + after))
            for _ in m.when(size.ne(0)):
                cells.spend_on_bytes(m, size)
                is_early = check_access(m, start, size, m.constant(0, 1))
                m.unclear_if(is_early, "a callee may read bytes that are yet to be initialized")
                cells.supply(m, target, start.address, size)
                for offset in m.each(size):
                    here = start.address + offset
                    _show_byte(m, target, here, cells.read_cell(m, target, here))


def write_through_handles(m: Machine) -> None:
    """Overwrites the bytes around each handle with new ones from the outside."""
    space = Space.OUTPUT.at(current_event(m))
    for index in m.each(m.get(Control.HANDLE_COUNT)):
        handle = Handle(m, index)
        pointer, writes = handle.pointer(), handle.rights.has(Right.WRITE)
        target = pointer.object(m)
        for _ in m.when(writes & handle.is_whole.ne(0)):
            target.grant(WRITABLE)
            target.epoch = current_event(m)
        for _ in m.when(writes & handle.is_whole.eq(0)):
            after = _bytes_after(pointer, target, _BYTES_WRITTEN)
            after = target.traits.has(CALLERS).pick(after.umax(_LEAST_WRITTEN), after)
            before = decide(m, _bytes_before(pointer, target))
            start, size = pointer.moved(-before), m.settle(decide(m, before + after))
            first = (index << HANDLE_SHIFT) + _BYTES_BEFORE - before
            for _ in m.when(size.ne(0)):
                check_access(m, start, size, m.constant(1, 1))
                cells.supply_bytes(m, space, first, size, m.constant(0, 1))
                for offset in m.each(size):
                    cell = m.fetch(Map.WORLD, space, first + offset)
                    cells.write_cell(m, target, start.address + offset, cell)


def replace_visible_memory(m: Machine) -> None:
    """Gives new contents to each visible object that the call can write."""
    for target in _visible_objects(m):
        for _ in m.when(decide(m, _open_rights(m, target).has(Right.WRITE))):
            target.grant(WRITABLE)
            target.epoch = current_event(m)


def free_callers_objects(m: Machine) -> None:
    """Notes, in the source's run, which objects the call is free to deallocate."""
    for index in m.each(m.get(Control.CALLER_OBJECTS)):
        target = Object(m, header(m).global_count + 1 + index)
        for _ in m.when(target.freed_at.eq(0) & target.high.ne(0)):
            for _ in m.when(_open_rights(m, target).has(Right.FREE)):
                _may_free(target, current_event(m))


def _may_free(target: Object, event: Word) -> None:
    is_first = target.freed_at.eq(0) & ~target.traits.has(PINNED)
    target.freed_at = is_first.pick(event, target.freed_at)


def drop_handles(m: Machine, frees: Word) -> None:
    """Keeps a few of the handles to hidden objects that the callee was allowed to capture."""
    kept = m.variable(m.constant(0))
    for index in m.each(m.get(Control.HANDLE_COUNT)):
        old = Handle(m, index)
        target = old.pointer().object(m)
        for _ in m.when(frees & old.rights.has(Right.FREE) & ~m.is_replaying):
            _may_free(target, current_event(m))
        is_useful = (target.traits & HIDDEN + CONSTANT).eq(HIDDEN) & target.is_intact
        is_useful &= old.rights.has(Right.KEEP_READ) & kept.value.ult(_MOST_KEPT)
        for _ in m.when(decide(m, is_useful)):
            new = Handle(m, kept.value)
            new.address, new.provenance, new.epoch = old.address, old.provenance, old.epoch
            new.rights, new.exact_size, new.is_whole = old.rights, 0, 0
            kept.value += 1
    m.set(Control.HANDLE_COUNT, kept.value)
