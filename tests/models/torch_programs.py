"""Small random torch programs, by family. About a third of them raise.

In a template, each `$name` is drawn independently from `_DRAWS`. `$1` to `$3` are sizes that are
constant within a program, except for an occasional off-by-one error.
"""

# A template is one line.
# ruff: noqa: E501

import random
import re

PRELUDE = """\
import copy
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
torch.set_num_threads(1)
"""

_FLOATS = ["float32"] * 9 + ["float64", "float16", "bfloat16", "int64"]
_DTYPES = [*_FLOATS[6:], "int64", "int32", "uint8", "int8", "bool"]


def _draw_tensor(rng, sizes, dtype, plain=False):
    """Return an expression for a tensor of `sizes`, which may be partly hidden from the evaluator."""
    size_expressions = [f"hidden_int({size})" if rng.random() < 0.07 else size for size in sizes]
    is_transposed = len(sizes) > 1 and rng.random() < 0.15
    if is_transposed:
        size_expressions[-2:] = size_expressions[:-3:-1]
    grad = ", requires_grad=True" if "float" in dtype and rng.random() < 0.2 and not plain else ""
    text = f"torch.ones([{', '.join(map(str, size_expressions))}], dtype=torch.{dtype}{grad})"
    text += ".transpose(-1, -2)" if is_transposed else ""
    chance = rng.random()
    if plain or chance > 0.12:
        return text
    if chance < 0.06 and sizes and dtype == "float32":
        size = sizes[-1]
        return f"F.linear(hidden({text}), torch.ones({size}, {size}))"
    return f"torch.clone(hidden({text}))"


def _draw_sizes(rng, ranks=(0, 1, 1, 2, 2, 2, 3, 3, 4)):
    return [rng.choice((1, 2, 2, 3, 3, 4)) for _ in range(rng.choice(ranks))]


def _draw_slice(rng):
    return rng.choice([":", ":", ":-1", "1:", ":2", "::2", "1:3", "-1:", ":hidden_int(2)"])


def _draw_index(rng):
    return rng.choice(
        [_draw_slice(rng)] * 6
        + [str(rng.randint(-3, 3))] * 4
        + ["None", "...", "hidden_int(0)", "hidden(0)", "[0, 1]", "torch.tensor([0, 2, 1])"]
        + ["torch.tensor(0)", "torch.ones(2, dtype=torch.bool)", "torch.zeros(2, 1).long()"]
        + [rng.choice(["1.0", "::-1", "torch.zeros(2)", "torch.ones(2, 3) > 0", "True"])]
    )


_DRAWS = {
    "any": lambda rng: _draw_tensor(rng, _draw_sizes(rng), rng.choice(_DTYPES)),
    "real": lambda rng: _draw_tensor(rng, _draw_sizes(rng), rng.choice(_FLOATS)),
    "cube": lambda rng: _draw_tensor(rng, _draw_sizes(rng, (2, 3, 3, 4)), "float32"),
    "dtype": lambda rng: "torch." + rng.choice(_DTYPES),
    "number": lambda rng: rng.choice(["2", "0.5", "True", "-1", "hidden(2)", "hidden_int(3)"]),
    "dim": lambda rng: rng.choice(
        ["0", "0", "1", "1", "2", "-1", "-1", "-2", "3", "hidden_int(0)"]
    ),
    "flag": lambda rng: rng.choice(["True", "False"]),
    "n": lambda rng: str(rng.randint(1, 4)),
    "small": lambda rng: str(rng.randint(1, 2)),
    "pad": lambda rng: rng.choice(["0", "0", "1", "2"]),
    "side": lambda rng: str(rng.choice((1, 2, 5, 6, 7, 8))),
    "sizes": lambda rng: ", ".join(map(str, _draw_sizes(rng, (1, 2, 3)))),
    "key": lambda rng: ", ".join(_draw_index(rng) for _ in range(rng.choice((1, 1, 2, 2, 3)))),
    "slice": _draw_slice,
    "reduction": lambda rng: rng.choice(["'mean'", "'sum'", "'none'"]),
}
# `T(...)` is mostly float32, `L(...)` mostly int64, `B(...)` mostly bool, `A(...)` of any type.
_KINDS = {
    "T": _FLOATS,
    "L": ["int64"] * 7 + ["int32", "float32", "uint8"],
    "B": ["bool"] * 7 + ["int64", "float32"],
    "A": _DTYPES,
}


def fill_template(template, rng):
    shared = [rng.choice((1, 2, 3, 3, 4)) for _ in range(3)]

    def expand_placeholder(match):
        name = match[1]
        if name.isdigit():
            return str(shared[int(name) - 1] + (rng.random() < 0.07))
        if name.startswith("{"):
            return rng.choice(name[1:-1].split("|"))
        return _DRAWS[name](rng)

    def expand_tensor(match):
        sizes = [int(size) for size in match[2].split(",") if size]
        return _draw_tensor(rng, sizes, rng.choice(_KINDS[match[1]]))

    text = template
    while "$" in text:
        text = re.sub(r"\$(\d|[a-z]+|\{[^{}]*\})", expand_placeholder, text)
    text = re.sub(r"(?<![\w.])([TLBA])\(([\d, ]*)\)", expand_tensor, text)
    *steps, last = text.split("; ")
    return "\n".join([*steps, f"result = {last}"])


def generate_programs(family, count, seed=0):
    rng = random.Random(f"{family} {seed}")
    templates = FAMILIES[family].strip().splitlines()
    return [fill_template(template.strip(), rng) for template in templates for _ in range(count)]


FAMILIES = {
    "constructors": """
        torch.${zeros|ones|empty|rand|randn}($sizes, dtype=$dtype, requires_grad=$flag)
        torch.${zeros|ones|randn}(${($sizes,)|[$sizes]|size=($sizes,)|2, -1|2, 1.5|3 / 1|hidden((2, 3))|hidden(2)})
        torch.${zeros|ones|empty|rand|randn}_like($any${|, dtype=$dtype|, dtype=float})
        torch.full(${($sizes,)|3}, $number)
        torch.full_like($any, 1)
        $any.new_${zeros|ones|empty}(($sizes,))
        $any.${new_full(($sizes,), 1)|new_tensor([1, 2])}
        torch.randint(${$n|$n, $n|hidden(2)}, ${($sizes,)|size=($sizes,)|3})
        torch.arange(${$n|$n, $n|0, 9, $n|9, 0, -$n|0, 1, 0.25|hidden_int(3)|hidden(3)|0, 3, 0|$n, dtype=$dtype})
        torch.${linspace(0, 1, $n)|eye($n)|eye($n, $n)|randperm($n)|normal(0, 1, ($sizes,))}
        torch.${tensor|as_tensor|Tensor|LongTensor|FloatTensor}(${[1, 2]|[[1, 2], [3, 4.0]]|[[1], [2, 3]]|[True]|[]|[[], []]|3|(1, 2)})
        torch.${tensor|as_tensor}(${'a'|['a']|None|[None]|1.5|range(3)|[[0.5] * 99] * 3|[1, hidden(2.5)]|[T(2), T(2)]|[T(), T()]|$any})
        torch.${from_numpy|tensor|as_tensor}(${np.zeros(($sizes,))|np.ones(3, dtype='int32')|np.array(['a'])|[1]|np.ones((2, 3)).T})
        torch.Tensor($sizes)
    """,
    "casts": """
        $any.${float|half|double|long|int|bool|byte|bfloat16|cpu|detach|clone|contiguous}()
        $any.to(${$dtype|'cpu'|'cpu', $dtype|dtype=$dtype|$any|hidden($dtype)|torch.device('cpu')|'gpu'|'cuda0'|$dtype, copy=True})
        $any.${type($dtype)|type_as($any)|type(torch.LongTensor)|data|T}
        $any.${numpy()|item()|tolist()|detach().numpy()|size()|size($dim)|dim()|numel()|shape[1:]|is_leaf}
        ${float|int|bool|len|list|np.asarray}($any)
        torch.device(${'cpu'|'cuda:1'|'cuda:x'|'GPU'|'cuda', 0|'Cuda'}).${type|index}
        torch.quantize_per_tensor($real, 0.1, ${0|0|128|-1|300}, torch.${qint8|quint8|qint32|uint8})
        torch.quantize_per_tensor_dynamic($real, torch.${qint8|quint8|float16}, False)
        torch.quantize_per_channel(T($1, $2), torch.ones($1), torch.zeros($1).long(), ${0|0|1|2}, torch.qint8)
    """,
    "pointwise": """
        A($1, $2) ${+|-|*|/|//|%|**|==|<|!=|&} A(${$1, $2|$2|$1, 1||$3, 1, 1})
        $any ${+|-|*|/|//|**|==|>=} ${$number|$number|None|[1]|$any}
        $number ${+|-|*|/|**} $any
        torch.${add|sub|mul|div|pow|maximum|max|atan2|eq|logical_and|remainder|bitwise_or}($any, ${$any|$number})
        torch.div($any, 2, rounding_mode=${None|'floor'})
        ${-|~|abs}($any)
        torch.${exp|log|sqrt|sigmoid|tanh|relu|abs|sign|floor|isnan|square|logical_not|rsqrt|nan_to_num}(${$any|$any|$any|2.0|np.ones(2)})
        torch.${lerp(T($1, $2), T($2), 0.5)|isclose(T($1), T($1))|allclose(T($1), T($1))|normal(T($1), T($1))|normal(T($1), 1.0)}
        $any.clamp(${0|0, 1|min=0.5|max=$any|})
        F.${relu|gelu|silu|elu|selu|leaky_relu|softplus|mish|logsigmoid|hardswish|hardsigmoid|hardtanh|relu6|dropout|normalize}($real)
        F.${gelu($real, approximate='tanh')|gelu($real, approximate='fast')|relu($real, inplace=True)|dropout($real, training=False)}
    """,
    "in place": """
        x = A($1, $2); x ${+|-|*|/}= ${$number|A($2)|A($1, $2)|$any}; x
        x = $any; x.${add_|mul_|div_|copy_}($any); x
        x = $real; x.${zero_()|fill_(1)|clamp_(0, 1)|normal_()|relu_()|requires_grad_()|detach_()|requires_grad_(False)}; x
        x = $any; x.${unsqueeze_($dim)|squeeze_()|t_()|transpose_(0, -1)|resize_(5)|set_(torch.ones(7))|as_strided_((1,), (1,))}; x
        x = $any; x[$key] = ${0|$any|[1]}; x
        x = torch.zeros(3, 3); x[${0|[0, 1]|:, 1}] = A(${3|1|2|1, 3}); x
        x = T(2); x.data = T($sizes); x
        x = torch.zeros(${0|0|1}); torch.${add(T(3), 1, out=x)|exp(T(3), out=x)|abs(T(3), out=x)|cumsum(T(3), 0, out=x)}; x
        x = torch.zeros(2, 2); v = x${[0]|.view(4)|.t()|.float()|.to('cpu')|.unbind()[0]|.detach()}; v.${add_(T())|copy_(T())|requires_grad_()|mul_(2)}; (x, v)
    """,
    "gradients": """
        x = $real; x${|.sum()|.detach().sum()|.mean()|.argmax()|.sum().long()}.backward(); x
        x = T(2); torch.set_grad_enabled($flag); y = x${ * 2|.view(2)|.float()|.double()|.numpy()|.contiguous()}; torch.set_grad_enabled(True); y
        torch.${no_grad()|enable_grad()|inference_mode()|inference_mode(False)}(lambda x: x * 2)(T(2))
        torch.autocast('cpu')(lambda x, y: ${x @ y|F.linear(x, y)|x + y|x.exp()|x.sum()|F.softmax(x, 0)|F.mse_loss(x, y)})(T(2, 2), T(2, 2))
        torch.set_default_dtype(torch.float64); x = ${torch.ones(2)|torch.tensor(1.0)|L(2) / 2|nn.Linear(2, 2).weight|torch.Tensor(2)}; torch.set_default_dtype(torch.float32); x
        nn.Parameter($any${|, requires_grad=False})
    """,
    "reshaping": """
        $cube.${view|reshape}(${-1|$n, -1|$sizes|-1, $n, $n|($n, -1)|-1, -1|2, 1.5|hidden_int(1), -1|hidden((-1,))})
        x = $cube; x.${view|reshape}(x.${size(0)|shape[0]}, ${-1|$n|-1, $n})
        x = T($1, $2, $3)${.transpose(0, 1)|.transpose(1, 2)|.permute(2, 0, 1)|[:, $slice]|[..., $slice]|[$slice]|.mT|[:, 0]}; x${|.contiguous()}.view(${-1|x.size(0), -1|-1, x.size(-1)|*x.shape, 1})
        torch.ones(1, $1).expand(${$n, $1|$n, -1|$n, $n, $1|$1|-1, -1})${|.view(-1)|.contiguous()}
        $any.${flatten()|flatten($dim)|flatten($dim, $dim)|ravel()|unflatten($dim, ($small, -1))|unflatten(-1, (2, 2))}
        $any.${squeeze()|squeeze($dim)|unsqueeze($dim)|t()|transpose($dim, $dim)|transpose(0, 1, 2)|movedim($dim, $dim)}
        $any.permute(${1, 0|0, 2, 1|(2, 0, 1)|0, 2, 3, 1|0, 0|-1, 0})
        $any.${repeat($sizes)|expand_as($any)|view_as($any)|reshape_as($any)|expand($sizes)}
    """,
    "joining": """
        torch.${cat|stack|concat}([A($1, $2), A($1, $2)${|, T($1, $2)|, $any|, torch.empty(0)|, 1}]${|, $dim|, dim=$dim|, axis=1})
        torch.${cat|stack|hstack|vstack}(${[$any, $any]|($real,)|[]|$any|hidden([T(2)])})
        $any.${split($n, $dim)|split([1, 2], $dim)|chunk($n, $dim)|unbind($dim)|chunk(2)}
        torch.${split($any, 2)|broadcast_tensors($any, $any)|chunk($any, 2, dim=-1)}
    """,
    "indexing": """
        $any[$key]
        $cube[$key]
        $cube[..., ${0|$slice|None|5}]
        $any.${narrow($dim, $pad, $small)|select($dim, $pad)|tril()|triu(1)|diag()|flip($dim)|roll(1, 0)|nonzero()}
        T($1, $2).masked_fill${|_}(B(${$1, $2|$2|1|$3, 1, 1}), ${0|-1e9|float('-inf')})
        torch.where(B($1, $2), ${A($2)|0|1.5}, ${A($1, 1)|0|1.5})
        T(4, $2).gather($dim, L(${$1, $2|$1|4, 1}) * 0)
        T(4, $2).scatter${|_}(0, L(${$1, $2|$1}) * 0, ${1|T(4, 5)})
        $cube.${index_select($dim, L($n) * 0)|index_select(0, L(1, 1) * 0)|repeat_interleave($n)|repeat_interleave(2, $dim)|masked_select(B(1))}
        $any.${unfold($dim, $small, $small)|diagonal()|diagonal(0, -1, -2)|tile($sizes)|broadcast_to(($sizes,))}
        torch.multinomial($real, $n${|, True})
    """,
    "reductions": """
        $any.${sum|mean|amax|argmax|max|min|any|all|std|var|prod|norm}(${|dim=$dim|dim=$dim, keepdim=$flag})
        $cube.${sum|mean|amin|std}(${($dim, $dim)|[0, -1], keepdim=True|axis=$dim|dim=hidden(0)})
        $any.${cumsum($dim)|softmax($dim)|log_softmax($dim)|logsumexp($dim)|sort($dim)|argsort()|topk($n)|topk($n, $dim)|count_nonzero()}
        $any.${max($dim).values|min($dim)[1]|sum(dtype=$dtype)|mean(dtype=torch.float64)|max(0.5)}
        ${torch.linalg.norm|torch.norm|torch.median}($real${|, dim=$dim})
        torch.linalg.${inv|det|cholesky}(torch.eye($1, $1)${|.long()|[0]|.double()|[None]})
    """,
    "products": """
        T(${$1, $2|$2|$3, $1, $2|2, $3, $1, $2|}) @ T(${$2, $1|$2|$3, $2, $1|1, $2, $1})
        torch.${mm|bmm|mv|dot|outer|matmul}(T(${$1, $2|$2|$3, $1, $2}), T(${$2, $1|$2|$3, $2, $1}))
        F.linear(T(${$1, $2|$2|$3, $1, $2|}), T($3, $2)${|, torch.ones(1)})
        torch.${addmm(T($1), T($3, $2), T($2, $1))|baddbmm(T($1), T(2, $3, $2), T(2, $2, $1))}
        torch.einsum(${'ij,jk->ik'|'ij,kj->ik'|'bij,jk->bik'|'ij,jk'|'...j,jk->...k'|'ij,jk->il'|'ij->j'}, T($1, $2), T($2, $2))
        F.scaled_dot_product_attention(T(2, $1, $2), T(2, $3, $2), T(2, $3, $1)${|, B($1, $3)|, is_causal=True})
    """,
    "convolutions": """
        nn.Conv2d($1, $2, $n, $small, $pad, $small, bias=$flag)(T(${2, |||2, |2, 2, }$1, $side, $side))
        nn.Conv1d($1, $2, $n, padding=${'same'|'valid'|1}, padding_mode=${'zeros'|'circular'})(T(2, $1, $side))
        nn.Conv${2d(4, 6, (1, 3), groups=2)|3d(4, 2, 2)}(T(2, ${4|4|2}, $side, $side))
        nn.ConvTranspose2d($1, $2, $n, 2, ${0|1}, ${0|1})(T(2, $1, ${5|6}, ${5|8}))
        nn.${Max|Avg}Pool${1d|2d|2d|3d}($n${|, $small|, 2, $pad}, ceil_mode=$flag)(T(${2, |}2, $side, $side))
        nn.Adaptive${Avg|Max}Pool${1d($n)|2d($n)|2d((1, None))|3d(1)}(T(${2, |}2, $side, $side))
        F.interpolate(T(${2, |}2, $side, $side), ${size=$n|size=(3, 4)|scale_factor=2|scale_factor=1.5}, mode=${'nearest'|'bilinear'|'linear'|'area'})
        F.pad($real, ${(1, 1)|(0, 1, 1, 0)|(1,)|[0, 0, 0, 0, 1, 1]}${|, value=1|, 'replicate'|, 'wrap'})
        ${F.unfold(T(2, $1, $side, $side), $small, padding=$pad)|F.glu($real, $dim)|torch.cdist(T($1, $2), T(2, $3, $2))|torch.meshgrid(T($1), T($2), indexing='ij')}
        nn.utils.rnn.pad_sequence([${T|A}($n, $1), T($n, $1), T($n${, $1|, $1|})], batch_first=$flag)
        torch.quantile($real, ${0.5|0.9|50.0}${|, $dim|, $dim, True})
        ${torch.bincount(L($n))|T($n).bincount()|A($n).bincount(minlength=2)}
        nn.PixelShuffle(2)(T(2, ${4|8|3}, $n, $n))
    """,
    "layers": """
        nn.BatchNorm${1d|2d}($1, affine=$flag)${|.eval()}(T($n, $1${|, 2|, 2, 2}))
        nn.${LayerNorm($1)|LayerNorm([$2, $1])|RMSNorm($1)|GroupNorm(1, $2)|GroupNorm(2, 4)|InstanceNorm1d($2)|PReLU()}(T(2, $2, $1))
        nn.Embedding($n, $1)(${L($sizes) * 0|torch.tensor([0, 2])|torch.arange(3)[None]|torch.arange(3).unsqueeze(0)|[0]})
        F.one_hot(${L($sizes)|torch.tensor([0, 2])}${|, $n})
        nn.${LSTM|GRU|RNN}($1, $2, $small, batch_first=$flag, bidirectional=$flag)(T(${2, |}$3, $1))
        nn.GRU($1, $2)(T(5, $3, $1), torch.zeros(1, $3, $2))
        x = nn.Embedding(2, $1)(hidden(L(${2, |}3))); nn.${LSTM|GRU}($1, $2, batch_first=True)(x)${|[0][:, -1, :]|[0][0, :]}
        nn.LSTM($1, $2)(hidden(T(6, $1)).reshape(-1, 2, $1)${|, (torch.zeros(1, 2, $2),) * 2})
        nn.${LSTM|GRU|RNN}Cell($1, $2)(T(${2, |}$1))
        x = T(5, 2, ${4|4|6}); nn.MultiheadAttention(4, 2, batch_first=$flag)(x, x, x, need_weights=$flag)
        nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8), 2)(T(5, 2, ${4|4|6}))
    """,
    "modules": """
        nn.Sequential(nn.Linear($1, $2), nn.ReLU(), nn.Linear($2, $3))${|.half()|.double()|.to($dtype)|.to('cpu')|.eval()}(T(2, $1))
        m = nn.Sequential(nn.Conv2d(1, $1, 3), nn.BatchNorm2d($1), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear($1, 2)); m(${T(2, 1, 5, 5)|hidden(T(2, 1, 5, 5))})
        m = nn.Linear($1, 2); n = copy.deepcopy(m).double(); ${m|n}(T($1))
        m = nn.Linear(2, 2); m.load_state_dict(${hidden|}(nn.Linear(2, 2).double().state_dict()), assign=$flag); m(T(2))
        m = nn.Linear(2, 2); m.register_forward_${pre_hook(lambda _, x: x[0][:2].float())|hook(lambda *x: 1)}; m(T(${2|3}))
        m = nn.${LazyLinear(2)|utils.weight_norm(nn.Linear(3, 2))|utils.parametrizations.spectral_norm(nn.Linear(3, 2))|DataParallel(nn.Linear(3, 2))}; m(T(2, 3))
        m = nn.Linear(2, 2); m.${weight = nn.Parameter(torch.ones(2, 3))|weight.data = torch.ones(2, 3)|bias = None|weight = torch.ones(2, 3)|requires_grad_(False)}; m(T(3))
        m = nn.Linear(2, 2); hidden(${m|m.weight}).${double()|requires_grad_(False)}; m(T(2))
        m = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2)); m[1].${weight = m[0].weight|extra = hidden(nn.ReLU())|extra = hidden(nn.Linear(1, 1))}; len(list(m.${parameters|modules|named_parameters}()))
        m = nn.Linear(2, 2); o = torch.optim.${SGD|Adam}(m.parameters(), lr=0.1); m(T(2)).sum().backward(); nn.utils.clip_grad_norm_(m.parameters(), 1.0); o.step(); o.zero_grad(); m(T(${2|3}))
    """,
    "losses": """
        F.${cross_entropy|nll_loss}(T($1, $2), ${L($1)|L($1)|L($1, 1)|T($1, $2)|L($1, $2)|T($1)|L()} * 0, reduction=$reduction)
        F.cross_entropy(T($1, $2, $3${|, 2}), L($1, ${$3|$3, 2|1, $3, 2|$2}) * 0, reduction=$reduction)
        F.cross_entropy(T(2, $1), torch.tensor([${0|1|-100|-1}, $pad])${|, T($1)|, label_smoothing=0.1|, label_smoothing=10})
        F.binary_cross_entropy${|_with_logits}(T($1, 1), ${T|T|A}($1${, 1|, 1|}), reduction=$reduction)
        F.${mse_loss|l1_loss|smooth_l1_loss|huber_loss|kl_div}(T($1, $2), T(${$1, $2|$2|$1}), reduction=$reduction)
        F.cosine_similarity(T($1, $2), T($1, $2)${|, $dim})
    """,
}
