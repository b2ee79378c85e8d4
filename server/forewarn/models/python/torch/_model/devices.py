"""Tensor devices."""

from forewarn_model import Compiled, certainly, known, suggest, unknown

_TYPES = (
    "cpu, cuda, ipu, xpu, mkldnn, opengl, opencl, ideep, hip, ve, fpga, maia, xla, lazy, vulkan, "
    "mps, meta, hpu, mtia, privateuseone"
)
# An extension can register a device type under any name, so only these count as errors.
_MISSPELLINGS = {**dict.fromkeys(("cude", "cdua", "cuad", "cua", "cud"), "cuda"), "cpus": "cpu"}
# Other frameworks' names, with the likeliest of torch's types where there is one.
_FOREIGN_TYPES = {"gpu": "cuda", "gpus": "cuda", "metal": "mps", "tpu": None, "auto": None}
_INVALID_TYPES = (*_MISSPELLINGS, *_FOREIGN_TYPES)


class device(Compiled):
    _immutable_fields = ("type", "index")

    def __new__(cls, type, index=None):
        found = parse_device(type)
        return found if index is None else _create_device(found.type, index)

    def __init__(self, type, index=None):
        pass

    def __eq__(self, other):
        return isinstance(other, device) and self.type == other.type and self.index == other.index

    def __ne__(self, other):
        return not self == other

    def __bool__(self):
        return True

    def __str__(self):
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self):
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"

    _describe_value = __str__

    def __enter__(self):
        from torch._model.ambient import enter_device

        enter_device(self)
        return self

    def __exit__(self, *error):
        from torch._model.ambient import exit_device

        exit_device()
        return False


def _create_device(type, index):
    result = object.__new__(device)
    result.type, result.index = type, index
    return result


cpu = _create_device("cpu", None)
cuda = _create_device("cuda", unknown(of=int))


def parse_device(name):
    """Return the device that `name`, a string, an index or a device, denotes."""
    if not known(name) or not isinstance(name, str):
        return (
            name
            if certainly(isinstance(name, device))
            else _create_device(unknown(of=str), unknown())
        )
    type, colon, index = name.partition(":")
    if not type.replace("_", "a").isalpha() or (colon and not index.isdigit()):
        raise RuntimeError(f"Invalid device string: '{name}'")  # site: torch-device-string
    if type in _INVALID_TYPES or (
        type != type.lower() and type.lower() in ("cpu", "cuda", "gpu", "mps")
    ):
        lowercase = type.lower()
        if valid_type := _FOREIGN_TYPES.get(lowercase, _MISSPELLINGS.get(lowercase, lowercase)):
            literal = f'"{valid_type}{colon}{index}"'
            suggest(f"Use {literal}", name, literal, lowercase not in _FOREIGN_TYPES)
        raise RuntimeError(  # site: torch-device-type
            f"Expected one of {_TYPES} device type at start of device string: {type}"
        )
    return _create_device(type, int(index) if colon else None)


def resolve_device(name):
    """Return the device of a tensor after it is moved to `name`."""
    found = parse_device(name)
    if certainly(found.type == "cpu"):
        return cpu
    if certainly(found.index is not None):
        return found
    return cuda if certainly(found.type == "cuda") else _create_device(found.type, unknown())


def get_move_fix(tensor, target):
    """Return the arguments of `suggest` that move `tensor` to the device `target`."""
    has_index = known(target.index) and target.index is not None
    call = f'.to("{target}")' if has_index else f".{target.type}()"
    return f"Move it with {call}", tensor, "{}" + call


def are_cpu_and_cuda(first, second):
    """Return whether one device is known to be the CPU and the other a CUDA device."""
    return certainly(first.type + second.type in ("cpucuda", "cudacpu"))
