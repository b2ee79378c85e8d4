"""Enumerations. Checked on Python 3.11."""

from forewarn_model import get_own_members, known, unknown


class auto:
    pass


def _is_member(name, value):
    if (
        name.startswith("__")
        or (name.startswith("_") and name.endswith("_"))
        or name == "_immutable_fields"
    ):
        return False
    is_method = isinstance(value, (property, classmethod, staticmethod))
    if not known(value) or isinstance(value, type):
        return True
    return not (is_method or isinstance(value, type(_is_member)) or hasattr(value, "__get__"))


def _is_overridden(cls, name):
    return any(
        name in get_own_members(base, name) for base in cls.__mro__ if isinstance(base, EnumType)
    )


def _convert_member_value(cls, value):
    """Return `value`, or unknown if a mixed-in type of `cls` converts it, as in `str(1)`."""
    base = [mixin for mixin in (str, int, float) if issubclass(cls, mixin)]
    return unknown() if base and known(value) and not isinstance(value, base[0]) else value


def _make_member(cls, name, value):
    base = [mixin for mixin in (str, int, float, tuple) if issubclass(cls, mixin)]
    member = base[0].__new__(cls, value) if base else object.__new__(cls)
    member._name_ = name
    member._value_ = value
    return member


class EnumType(type):
    def __init__(cls):
        members, by_value, last = {}, [], 0
        is_custom = _is_overridden(cls, "__new__") or _is_overridden(cls, "__init__")
        for name, value in get_own_members(cls).items():
            if not _is_member(name, value):
                continue
            if known(value) and isinstance(value, auto):
                is_plain = not (issubclass(cls, str) or hasattr(cls, "_is_flag_"))
                is_plain = is_plain and not _is_overridden(cls, "_generate_next_value_")
                value = (
                    last + 1
                    if is_plain
                    else name.lower()
                    if issubclass(cls, StrEnum)
                    else unknown()
                )
            value = last = _convert_member_value(cls, value)
            aliased = [
                existing
                for existing in by_value
                if known(value, existing._value_) and existing._value_ == value
            ]
            member = (
                aliased[0]
                if aliased
                else _make_member(cls, name, unknown() if is_custom else value)
            )
            if not aliased:
                by_value.append(member)
            members[name] = member
            setattr(cls, name, member)
        cls._members_ = tuple(by_value)
        cls._named_ = tuple(members.items())

    def __call__(cls, value, *names, **options):
        if names or options or not known(value) or hasattr(cls, "_is_flag_"):
            return unknown(value)
        for member in cls._members_:
            if member is value or member._value_ == value:
                return member
        member = cls._missing_(value)
        if member is None:
            raise ValueError(f"{value!r} is not a valid {cls.__name__}")
        return member

    @property
    def __members__(cls):
        return dict(cls._named_)

    _member_map_ = __members__

    @property
    def _value2member_map_(cls):
        return {member._value_: member for member in cls._members_}

    def __getitem__(cls, name):
        members = dict(cls._named_)
        if name not in members:
            raise KeyError(name)
        return members[name]

    def __iter__(cls):
        return iter(cls._members_)

    def __len__(cls):
        return len(cls._members_)

    def __bool__(cls):
        return True

    def __contains__(cls, value):
        return True if known(value) and isinstance(value, cls) else unknown(value, of=bool)


EnumMeta = EnumType


class Enum(metaclass=EnumType):
    _immutable_fields = ("_name_", "_value_")

    @classmethod
    def _missing_(cls, value):
        return None

    @property
    def name(self):
        return self._name_

    @property
    def value(self):
        return self._value_

    def __repr__(self):
        return f"<{type(self).__name__}.{self._name_}: {self._value_!r}>"

    def __str__(self):
        return f"{type(self).__name__}.{self._name_}"


class ReprEnum(Enum):
    def __str__(self):
        return str(self._value_)


class IntEnum(int, ReprEnum):
    pass


class StrEnum(str, ReprEnum):
    pass


class Flag(Enum):
    _is_flag_ = True

    def __or__(self, other):
        return unknown(other)

    __and__ = __xor__ = __ror__ = __rand__ = __contains__ = __or__

    def __bool__(self):
        return bool(self._value_)


class IntFlag(int, Flag):
    pass


def unique(enumeration):
    return enumeration
