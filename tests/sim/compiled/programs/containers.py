"""Lists, tuples, deques, dicts and sets, and the modules that work on them."""
# ruff: noqa

import bisect
import functools
import heapq
import itertools
import operator
import sys
from collections import Counter, OrderedDict, defaultdict, deque

DIGITS = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3.0]
SORTS_AS_PYTHON = sys.version_info < (3, 13)
LONG = [(n * 37) % 101 for n in range(150)]
kept, recent, table, names, ids = [0], deque([1], maxlen=3), {"a": 1}, {"x"}, itertools.count(1)
busy = {64, 8}


class Lax:
    """Its order is not strict."""

    def __init__(self, rank, name):
        self.rank, self.name = rank, name

    def __lt__(self, other):
        return self.rank <= other.rank


class Twin:
    __hash__ = object.__hash__

    def __eq__(self, other):
        return True


class Doubling(OrderedDict):
    def __setitem__(self, key, value):
        super().__setitem__(key, 2 * value)


def case_lists(env):
    yield env.timeout(1)
    items = list(DIGITS)
    alias = items
    items += [7]
    items *= 2
    items.insert(-2, "x")
    items.insert(99, None)
    items.remove(3.0)
    items.extend(range(2))
    print(alias, items.pop(), items.pop(0), items.pop(-3), items.index(5), items.index(5, 4), items.count(1))
    items[1:3] = "abc"
    del items[::3], items[0]
    items.reverse()
    print(items, items[::-2], items[5:2], items[-99:2], [0] * 3, 2 * [1, 2], [*items[:2], *"ab"], items == alias[:])
    print([1, 2] < [1, 2, 0], [2] > DIGITS, [] == (), DIGITS[:2] <= [3, 1], 9 in DIGITS, "9" not in DIGITS)
    grid = [[0] * 2] * 2 + [[0] * 2 for _ in range(2)]
    grid[0][0] = grid[2][1] = 1
    for item in items:
        items.remove(item)
    kept.extend([grid, items, grid[0]])
    first, *middle, last = DIGITS
    print(first, middle, last, list(reversed(middle)))
    backwards = reversed(middle)
    middle.append(0)
    print(list(backwards))


def case_errors_of_containers(env):
    yield env.timeout(1)
    empty = DIGITS[:0]
    actions = [lambda: empty[0], lambda: empty.pop(), lambda: DIGITS.pop(50), lambda: DIGITS.remove(0)]
    actions += [
        lambda: deque(empty).popleft(),
        lambda: table["z"],
        lambda: heapq.heappop(empty),
        lambda: (1, 2)[len(DIGITS)],
    ]
    actions += [lambda: min(empty), lambda: max(empty), lambda: {}.popitem(), lambda: next(iter(empty))]
    for action in actions:
        try:
            action()
        except (LookupError, ValueError, StopIteration) as error:
            print(repr(error), error)
    for search in DIGITS.index, deque(DIGITS).remove, tuple(DIGITS).index:
        try:
            search(77)
        except ValueError:
            print("not there")


def case_sorting(env):
    yield env.timeout(1)
    print(sorted(DIGITS), sorted(DIGITS, reverse=True), sorted(LONG, key=lambda n: n % 7, reverse=True))
    pairs = [(n % 3, str(n)) for n in LONG[:40]]
    pairs.sort()
    print(pairs, sorted(pairs, key=operator.itemgetter(1))[:3], max(pairs), min(pairs, key=lambda pair: -pair[0]))
    print(min([], default=None), max(3, 3.0), max(1, 2, 2.0), sorted(pairs, key=operator.itemgetter(1, 0))[:3])
    lax = [Lax(n % 3, n) for n in LONG[:20]]
    print([each.name for each in sorted(lax, key=operator.attrgetter("rank"))], (1, lax[0]) > (1, Lax(0, "tie")))
    if SORTS_AS_PYTHON:
        print([[each.name for each in sorted(lax[start:], reverse=start > 9)] for start in range(20)])


def case_tuples(env):
    yield env.timeout(1)
    pair, long = (DIGITS[0], "b"), tuple(DIGITS)
    print(pair + long, pair * 2, 2 * pair, long[2:5], pair[::-1], long[-1], len(long), pair == (3, "b"), long > (3, 1))
    print({pair: 1}[(3.0, "b")], {long[:2]: 2}[(3, 1)], pair.index("b"), long.count(1), (*pair, *long[:1]))
    (a, b), c = pair, long
    a, b = b, a
    print(a, b, list(range(10, 0, -3)), range(10)[2:8:2][1], 4 in range(0, 9, 2), len(range(5, 2)))
    grown = ()
    for n in range(20):
        grown = (*grown, n) if n % 2 else grown + (n,)
    kept.extend([long, grown])


def case_deques(env):
    yield env.timeout(1)
    line = deque(DIGITS)
    line.rotate(3)
    line.rotate(-1)
    line.appendleft("front")
    line.extendleft([1, 2])
    line.remove(9)
    line.insert(2, None)
    line[1] = line[-1]
    del line[3]
    line += [8]
    print(line, line.pop(), line.popleft(), len(line), list(reversed(line)), 4 in line, line.index(4), line.maxlen)
    for digit in DIGITS:
        recent.append(digit)
    recent.appendleft(0)
    print(recent, recent.copy(), sum(recent) / len(recent), recent == deque(recent), deque(DIGITS, 0))
    kept.append(deque(DIGITS, maxlen=2))


def case_dicts(env):
    yield env.timeout(1)
    for n in LONG:
        table[n % 23] = table.get(n % 23, 0) + 1
        if n % 5 == 0:
            table.pop(n % 7, None)
    table[1.0], table[True] = "float", "bool"
    table.setdefault("list", []).append(1)
    del table["a"]
    table.update({"b": 2}, c=3)
    print(table, table.popitem(), len(table), list(table.values())[:3], ("b", 2) in table.items(), 99 in table)
    record = dict(id=1, wait=0.5) | {"id": 2, None: (1,)}
    record |= {"late": False}
    print(record, {**record, "id": 3}, dict(zip("ab", DIGITS)), dict.fromkeys("ab", 0), record == record.copy())
    print({value: key for key, value in record.items()}, list(reversed(record)), next(iter(record)))
    for key in record:
        record[key] = 0
    print(isinstance(record.values(), (list, tuple)), len({Twin(): 1, Twin(): 2}), list(Doubling(a=1).items()))
    kept.append(record)


def case_kinds_of_dict(env):
    yield env.timeout(1)
    groups, counts, order = defaultdict(list), Counter(DIGITS), OrderedDict()
    nested = defaultdict(lambda: defaultdict(int))
    for digit in DIGITS:
        groups[digit % 2].append(digit)
        nested[digit % 2][digit] += 1
        order[digit] = len(order)
    order.move_to_end(4)
    order.move_to_end(9, last=False)
    counts["new"] += 2
    counts.update([1, 1])
    print(dict(groups), counts.most_common(2), counts[77], counts.total(), order.popitem(last=False), list(order))
    print(counts, groups, Counter())
    kept.extend([groups, counts, order, nested])


def case_sets(env):
    yield env.timeout(1)
    names.add("y")
    names.discard("x")
    names.update(["z", "y"])
    seen = {n % 10 for n in LONG}
    print(sorted(names), len(seen), 3 in seen, 3.0 in seen, max(seen), DIGITS[0] in {1, 2, 3}, bool(set()))
    other = {"y", "v"}
    other |= {"w"}
    other -= {"v"}
    print(sorted(names | other), sorted(names & other), sorted(names - other), names == other, names <= names | other)
    for n in LONG:
        busy.add(n * 8)
        busy.discard((n - 37) * 8 if n % 3 else n * 8)
    print(sorted(seen - {1, 2}), seen.isdisjoint(DIGITS), seen.issuperset([1]), len(seen.copy()), len(busy))
    kept.append(seen)


def case_heaps_and_bisection(env):
    yield env.timeout(1)
    heap, ordered = [(n % 5, n) for n in LONG[:20]], []
    heapq.heapify(heap)
    for digit in DIGITS:
        heapq.heappush(heap, (digit, next(ids)))
        bisect.insort(ordered, digit)
    print(heapq.heappop(heap), heapq.heapreplace(heap, (4, 0)), heapq.heappushpop(heap, (2, 2)), heap)
    print(
        ordered, bisect.bisect_left(ordered, 3), bisect.bisect(ordered, 3), bisect.bisect(heap, 1, key=lambda p: p[0])
    )
    print(heapq.nsmallest(3, DIGITS), heapq.nlargest(2, heap, key=lambda pair: pair[1]))
    lax = []
    for n in LONG[:20]:
        heapq.heappush(lax, Lax(n % 3, n))
    print([heapq.heappop(lax).name for _ in range(20)])


def case_iterators(env):
    yield env.timeout(1)
    digits, turns = iter(DIGITS), itertools.cycle("ab")
    print(next(digits), list(zip(digits, digits)), next(digits, "done"), [next(turns) for _ in range(3)])
    digits = iter(DIGITS)
    print([pair for pair in zip(digits, digits)])
    print(list(enumerate("ab", 1)), list(zip(DIGITS, "ab", LONG)), list(map(pow, DIGITS[:3], [2, 2, 2])))
    print(list(filter(None, [0, 1, "", "a"])), any(n > 8 for n in DIGITS), all([]), list(itertools.repeat(1, 2)))
    print(list(itertools.chain(DIGITS[:2], "a")), list(itertools.islice(itertools.count(5, 0.5), 3)))
    print(list(itertools.accumulate(DIGITS)), functools.reduce(operator.mul, DIGITS), functools.partial(max, 4)(2))


def case_more_of_itertools(env):
    yield env.timeout(1)
    few = DIGITS[:4]
    print(list(itertools.islice(LONG, 2, 9, 3)), list(itertools.islice(few, 1, None)), list(itertools.pairwise(few)))
    print(list(itertools.product(few, "ab")))
    print(list(itertools.takewhile(lambda n: n < 5, DIGITS)))


def case_gaps_in_dicts(env):
    yield env.timeout(1)
    recent, plain = OrderedDict(), {}
    for turn in range(90):
        recent[key] = plain[key] = turn if (key := turn * turn % 31) else 0
        if turn % 3 == 2:
            recent.move_to_end(key, turn % 2)
            print(recent.popitem(turn % 4), plain.pop(next(iter(plain))) if turn % 2 else plain.popitem())
    print(list(recent), list(reversed(plain)), sorted([*range(300), 7.5])[:10])


def case_selections_and_groups(env):
    for key, group in itertools.groupby(DIGITS, lambda digit: digit > 2):
        yield env.timeout(1)
        print(key, next(group))
    print([list(itertools.permutations("abc", r)) + list(itertools.combinations("abc", r)) for r in (0, 3, 4)])
    print(list(itertools.product("ab", repeat=2)), Counter("aab") - Counter("abc"), sorted({1, 2} ^ {2, 3}))
