"""How `dataclass` builds a class. `field`, `fields` and `replace` are read from the source."""

from dataclasses import _FIELD, _FIELD_INITVAR, _FIELDS, MISSING, Field, field

from forewarn_model import get_class_annotations, get_own_members, known, unknown


def _collect_fields(cls, keyword_only):
    fields = {}
    for base in cls.__mro__[-1:0:-1]:
        fields.update(get_own_members(base, _FIELDS).get(_FIELDS, {}))
    members = get_own_members(cls)
    for name, annotation in get_class_annotations(cls).items():
        kind = annotation.strip("'").partition("[")[0].rpartition(".")[2]
        if kind == "KW_ONLY":
            keyword_only = True
        elif kind != "ClassVar":
            default = members[name] if name in members else getattr(cls, name, MISSING)
            result = default if known(default) and isinstance(default, Field) else None
            if not known(default):
                # It may be a `field(...)` call whose result is unknown.
                result = field(default=unknown())
            entry = field(default=default) if result is None else result
            entry.name = name
            entry._field_type = _FIELD_INITVAR if kind == "InitVar" else _FIELD
            if entry.kw_only is MISSING:
                entry.kw_only = keyword_only
            if result is default and entry.default is MISSING:
                delattr(cls, name)
            elif result is default:
                setattr(cls, name, entry.default)
            fields[name] = entry
    return fields


def _create_init(cls, fields):
    namespace, positional, keyword_only, body = (
        {"_set": object.__setattr__, "_no": MISSING},
        [],
        [],
        [],
    )
    for name, entry in fields.items():
        value, parameter = name, name
        if entry.default_factory is not MISSING:
            namespace[f"_{name}_"] = entry.default_factory
            parameter = f"{name}=_no"
            value = f"_{name}_() if {name} is _no else {name}" if entry.init else f"_{name}_()"
        elif not known(entry.default) or entry.default is not MISSING:
            namespace[f"_{name}_"] = entry.default
            parameter = f"{name}=_{name}_"
            value = name if entry.init else f"_{name}_"
        elif not entry.init:
            continue
        if entry.init:
            (keyword_only if entry.kw_only else positional).append(parameter)
        if entry._field_type is _FIELD:
            body.append(f"_set(_self, {name!r}, {value})")
    if hasattr(cls, "__post_init__"):
        passed = [name for name, entry in fields.items() if entry._field_type is _FIELD_INITVAR]
        body.append(f"_self.__post_init__({', '.join(passed)})")
    parameters = ["_self", *positional, *(["*", *keyword_only] if keyword_only else [])]
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(body) or 'pass'}", namespace)
    return namespace["__init__"]


def _get_compared_values(instance):
    fields = instance.__dataclass_fields__.values()
    return [getattr(instance, entry.name) for entry in fields if entry.compare]


def _are_fields_equal(self, other):
    return (
        _get_compared_values(self) == _get_compared_values(other)
        if type(other) is type(self)
        else NotImplemented
    )


def dataclass(cls=None, /, *, init=True, eq=True, order=False, kw_only=False, **options):
    def decorate_class(cls):
        cls.__dataclass_fields__ = fields = _collect_fields(cls, kw_only)
        members = get_own_members(cls)
        if init and "__init__" not in members:
            cls.__init__ = _create_init(cls, fields)
        if eq and "__eq__" not in members:
            cls.__eq__ = _are_fields_equal
        if order:
            cls.__lt__ = cls.__le__ = cls.__gt__ = cls.__ge__ = unknown()
        return cls

    return decorate_class if cls is None else decorate_class(cls)
