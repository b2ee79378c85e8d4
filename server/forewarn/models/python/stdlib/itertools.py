"""`itertools`, as generators. Checked on Python 3.11."""

from forewarn_model import certainly, create_unbounded_iterator, invalidate, known, unknown

# How many items of an infinite iterator are known.
_LOOKAHEAD = 32


def _read_ahead(iterable):
    """Return the items of `iterable`. The real read is lazy, so its position becomes unknown."""
    return [item for item in iterable]  # noqa: C416


def count(start=0, step=1):
    return create_unbounded_iterator([start + step * number for number in range(_LOOKAHEAD)])


def repeat(object, times=None):
    return (
        create_unbounded_iterator([object] * _LOOKAHEAD)
        if times is None
        else iter([object] * times)
    )


def cycle(iterable):
    items = _read_ahead(iterable)
    return create_unbounded_iterator(items * (_LOOKAHEAD // len(items) + 1)) if items else iter(())


def _from_iterable(iterables):
    for iterable in iterables:
        yield from iterable


def chain(*iterables):
    return _from_iterable(iterables)


chain.from_iterable = _from_iterable


def islice(iterable, *bounds):
    if not known(*bounds):
        invalidate(iterable)
        return unknown(iterable)
    chosen = slice(*bounds)
    if any(bound is not None and bound < 0 for bound in bounds):
        raise ValueError("Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.")
    if chosen.stop is None:
        return iter(_read_ahead(iterable)[chosen])
    return iter([item for _, item in zip(range(chosen.stop), iterable)][chosen])


def starmap(function, iterable):
    return (function(*arguments) for arguments in iterable)


def filterfalse(function, iterable):
    return (item for item in iterable if not (item if function is None else function(item)))


def compress(data, selectors):
    return (item for item, selected in zip(data, selectors) if selected)


def takewhile(predicate, iterable):
    for item in iterable:
        if not predicate(item):
            return
        yield item


def dropwhile(predicate, iterable):
    dropping = True
    for item in iterable:
        dropping = dropping and predicate(item)
        if not dropping:
            yield item


def accumulate(iterable, func=None, *, initial=None):
    started, total = initial is not None, initial
    if started:
        yield total
    for item in iterable:
        if started:
            item = total + item if func is None else func(total, item)
        started, total = True, item
        yield total


def pairwise(iterable):
    items = _read_ahead(iterable)
    return zip(items, items[1:])


def tee(iterable, n=2):
    items = _read_ahead(iterable)
    return tuple(iter(items) for _ in range(n))


def zip_longest(*iterables, fillvalue=None):
    for index, first in enumerate(iterables):
        if any(certainly(first is other) for other in iterables[:index]):
            # An iterator that is passed twice yields its items to each position alternately.
            invalidate(iterables, fillvalue)
            return unknown()
    columns = [_read_ahead(iterable) for iterable in iterables]
    height = max(map(len, columns), default=0)
    return zip(*[column + [fillvalue] * (height - len(column)) for column in columns])


def groupby(iterable, key=None):
    groups = []
    for item in iterable:
        label = item if key is None else key(item)
        if not groups or groups[-1][0] != label:
            groups.append((label, []))
        groups[-1][1].append(item)
    return iter([(label, iter(items)) for label, items in groups])


def product(*iterables, repeat=1):
    rows = [()]
    for pool in [tuple(iterable) for iterable in iterables] * repeat:
        rows = [(*row, item) for row in rows for item in pool]
    return iter(rows)


def _generate_selections(iterable, r, allows):
    pool = tuple(iterable)
    if r is None:
        r = len(pool)
    if r < 0:
        raise ValueError("r must be non-negative")
    rows = [()]
    for _ in range(r):
        rows = [(*row, index) for row in rows for index in range(len(pool)) if allows(row, index)]
    return iter([tuple(pool[index] for index in row) for row in rows])


def permutations(iterable, r=None):
    return _generate_selections(iterable, r, lambda row, index: index not in row)


def combinations(iterable, r):
    return _generate_selections(iterable, r, lambda row, index: not row or index > row[-1])


def combinations_with_replacement(iterable, r):
    return _generate_selections(iterable, r, lambda row, index: not row or index >= row[-1])
