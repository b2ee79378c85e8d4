"""Tests against crates that Cargo fetches, confirmed by running the programs."""

import random

import pytest

from benchmarks.accuracy.datasets import DATASETS
from benchmarks.accuracy.runner import Runner
from benchmarks.accuracy.scorers import pairs
from forewarn.base.positions import LineIndex
from forewarn.logs.reader import OutputReader
from tests.languages.rust.projects import fetch_project

CANDLE = '{ version = "=0.11.1"%s }'
BURN = """
burn-backend = { version = "=0.22.0", features = ["cubecl"] }
burn-cubecl = { version = "=0.22.0", default-features = false }
cubecl = { version = "0.11", default-features = false }
"""
CUDA_IMPORTS = """use candle_core::quantized::{cuda::QCudaStorage, GgmlDType, QTensor};
use candle_core::{CudaStorage, DType, Result, Storage, Tensor};
"""
CPU_IMPORTS = "use candle_core::{DType, Device, Result, Tensor};\n"


@pytest.fixture(scope="module")
def cpu_project(tmp_path_factory):
    return fetch_project(tmp_path_factory.mktemp("cpu"), "candle-core = " + CANDLE % "")


@pytest.fixture(scope="module")
def cuda_project(tmp_path_factory):
    return fetch_project(
        tmp_path_factory.mktemp("cuda"), "candle-core = " + CANDLE % ', features = ["cuda"]'
    )


@pytest.fixture(scope="module")
def burn_project(tmp_path_factory):
    return fetch_project(tmp_path_factory.mktemp("burn"), BURN)


def create_program(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return f"{CPU_IMPORTS}fn main() -> Result<()> {{\n{body}    Ok(())\n}}\n"


def run_and_explain(project, text, backtrace="0"):
    project.write_main(text)
    reader = OutputReader()
    reader.feed_text(project.run_cargo("run", backtrace=backtrace).stderr)
    reader.finish_stream()
    (failure,) = project.workspace.explain_traces(reader.get_traces(), str(project.root))
    return failure


QUANTIZE = (
    CUDA_IMPORTS
    + "fn f(q: &mut QCudaStorage, src: &CudaStorage) -> Result<()> { q.quantize(&src) }"
)


def test_quantizing_storage_of_unknown_dtype_gives_hint_with_record(cuda_project):
    (hint,) = cuda_project.check_source(QUANTIZE)
    assert (hint.certainty, hint.advice.message) == ("possible", "only f32 can be quantized")
    assert hint.site.short_path == "candle-core/src/quantized/cuda.rs"
    first = cuda_project.get_call_report(QUANTIZE, "quantize(&src)").reachable_sites[0]
    assert "F32" in first.site.guard and first.advice.solutions


def test_stub_storage_is_resolved_without_cuda_feature(cpu_project):
    assert cpu_project.check_source(QUANTIZE) == []


def test_fix_casts_source_tensor_of_storage(cuda_project):
    text = (
        CUDA_IMPORTS
        + """fn f(q: &mut QCudaStorage, weights: &Tensor) -> Result<()> {
    let (storage, _) = weights.storage_and_layout();
    if let Storage::Cuda(src) = &*storage { q.quantize(src)?; }
    Ok(())
}"""
    )
    (hint,) = cuda_project.check_source(text)
    fixed = LineIndex(text).apply_edits(hint.fixes[0].edits)
    assert "let weights_f32 = weights.to_dtype(DType::F32)?;\n" in fixed
    assert cuda_project.check_source(fixed) == []


def test_casting_or_unrelated_quantize_gets_no_hint(cuda_project):
    text = (
        CUDA_IMPORTS
        + """struct Own;
impl Own { fn quantize(&self, _: &CudaStorage) {} }
fn f(t: &Tensor, src: &CudaStorage) -> Result<QTensor> {
    Own.quantize(src);
    QTensor::quantize(t, GgmlDType::Q4_0)?;
    QTensor::quantize(&t.to_dtype(DType::F16)?, GgmlDType::Q4_0)
}"""
    )
    assert cuda_project.check_source(text) == []


@pytest.mark.parametrize(
    ("kind", "expected"), [("E4M3", ["certain"]), ("E2M1", ["certain"]), ("BF16", [])]
)
def test_unsupported_burn_float_kinds_are_reported(burn_project, kind, expected):
    findings = burn_project.check_source(
        "use {burn_backend::cubecl::elem_type_to_dtype, cubecl::ir::{ElemType, FloatKind}};\n"
        f"fn main() {{ elem_type_to_dtype(ElemType::Float(FloatKind::{kind})); }}"
    )
    assert [finding.certainty for finding in findings] == expected
    assert all(finding.advice.message.startswith("Not yet supported, will") for finding in findings)


def test_burn_data_gets_hint_unless_dtype_is_tested(burn_project):
    text = """use burn_backend::{ops::QTensorOps, DType, TensorData};
fn f(data: TensorData, device: &burn_cubecl::CubeDevice) {
    if %s { burn_cubecl::CubeBackend::q_from_data(data, device); }
}"""
    (hint,) = burn_project.check_source(text % "true")
    assert hint.certainty == "possible" and hint.advice.message.startswith("Invalid dtype")
    assert burn_project.check_source(text % "matches!(data.dtype(), DType::QFloat(_))") == []


def test_cast_fixes_dtype_mismatch_and_program_runs(cpu_project):
    text = create_program(
        "let a = Tensor::zeros((2, 3), DType::F32, &Device::Cpu)?;",
        "let b = Tensor::ones((3, 2), DType::F16, &Device::Cpu)?;",
        "a.matmul(&b)?;",
    )
    (finding,) = cpu_project.check_source(text)
    assert finding.message in cpu_project.run_cargo("run").stderr
    assert cpu_project.get_call_report(text, "matmul").arguments == (
        ("a", "f32 tensor [2, 3]"),
        ("b", "f16 tensor [3, 2]"),
    )
    assert cpu_project.check_source(LineIndex(text).apply_edits(finding.fixes[0].edits)) == []
    assert cpu_project.run_cargo("run").returncode == 0


def test_storage_fix_compiles(cpu_project):
    """Uses CPU storage, because `quantize` requires CUDA."""
    text = create_program(
        "let t = Tensor::zeros(4, DType::F16, &Device::Cpu)?;",
        "let (storage, _) = t.storage_and_layout();",
        "if let candle_core::Storage::Cpu(held) = &*storage { held.as_slice::<f32>()?; }",
    )
    (finding,) = cpu_project.check_source(text)
    assert cpu_project.check_source(LineIndex(text).apply_edits(finding.fixes[0].edits)) == []
    assert cpu_project.run_cargo("run").returncode == 0


def test_unknown_batch_size_does_not_hide_feature_size_mismatch(cpu_project):
    (finding,) = cpu_project.check_source(
        CPU_IMPORTS + "fn f(n: usize, device: &Device) -> Result<Tensor> {\n"
        "let x = Tensor::zeros((n, 3), DType::F32, device)?;\n"
        "x.matmul(&Tensor::zeros((4, 5), DType::F32, device)?)?.relu() }"
    )
    assert finding.message == "shape mismatch in matmul, lhs: [_, 3], rhs: [4, 5]"


def test_call_is_inferred_for_error_returned_from_main(cpu_project):
    failure = run_and_explain(
        cpu_project,
        create_program(
            "let n = std::env::args().count();",
            "let a = Tensor::zeros((2, n), DType::F32, &Device::Cpu)?;",
            "let b = a.relu()?;",
            "a.matmul(&b)?;",
        ),
    )
    assert failure.user_frame is None
    assert [frame.line for frame in failure.inferred_frames] == [6]


@pytest.mark.parametrize("backtrace", ["0", "1"])
def test_panic_in_dependency_is_located_at_user_call(tmp_path, backtrace):
    project = fetch_project(tmp_path, 'bytes = "=1.2.1"')
    text = """fn main() {
    let mut frame = bytes::Bytes::from_static(b"ping");
    frame.truncate(9);
    let _ = frame.split_to(std::env::args().count() + 8);
}"""
    failure = run_and_explain(project, text, backtrace)
    assert [frame.line for frame in failure.inferred_frames or [failure.user_frame]] == [4]
    assert failure.matches[0].site.short_path == "bytes/src/bytes.rs"


def generate_tensor_code(generator):
    def generate_tensor():
        shape = [
            generator.choice([1, 2, 3, 2, 3]) for _ in range(generator.choice([1, 2, 2, 2, 3]))
        ]
        dtype = generator.choice(["F32", "F32", "F32", "F16", "F64"])
        return f"Tensor::ones(&{shape}, DType::{dtype}, &Device::Cpu)?"

    dim, other = generator.randrange(3), f"&{generate_tensor()}"
    steps = [
        *(f"{name}({other})" for name in ("matmul", "add", "broadcast_mul", "eq")),
        *(f"{name}({dim})" for name in ("sum", "argmax", "unsqueeze", "squeeze", "max_keepdim")),
        f"reshape(({dim + 1}, ()))",
        f"reshape(({dim + 1}, 2))",
        f"narrow({dim}, 1, 2)",
        *("t()", "flatten_all()", "to_dtype(DType::F16)", "affine(2., 1.)", "contiguous()"),
    ]
    return generate_tensor() + "".join(f".{step}?" for step in generator.sample(steps, 2))


def test_candle_model_matches_real_candle(cpu_project):
    generator = random.Random(1)
    cases = [generate_tensor_code(generator) for _ in range(60)]
    functions = [
        f"fn f{n}() -> Result<Tensor> {{ Ok({code}.detach()) }}" for n, code in enumerate(cases)
    ]
    print_statement = 'println!("{} tensor {:?}", t.dtype().as_str(), t.dims())'
    match_arms = f'Ok(t) => {print_statement}, Err(e) => println!("{{e}}")'
    runs = "".join(f"match f{n}() {{ {match_arms} }}" for n in range(len(cases)))
    text = CPU_IMPORTS + "\n".join(functions) + f"\nfn main() {{ {runs} }}"
    cpu_project.write_main(text)
    printed = cpu_project.run_cargo("run").stdout.splitlines()
    # The last line handles every error, so exclude it from the checked document.
    document = cpu_project.write_main(text.rpartition("\n")[0])
    predicted = {
        finding.location.span.line - 2: finding.message
        for finding in reversed(cpu_project.workspace.check_document(document))
    }
    for index, function in enumerate(functions):
        if index not in predicted and " tensor [" in printed[index]:
            report = cpu_project.workspace.analyze_call_at(
                document, index + 2, function.index("detach") + 1
            )
            if (
                report
                and report.arguments
                and report.arguments[0][1].count(" ") > 1
                and "?" not in report.arguments[0][1]
            ):
                predicted[index] = report.arguments[0][1]
    assert {cases[n]: printed[n] for n in predicted} == {
        cases[n]: text for n, text in predicted.items()
    }
    assert len(predicted) > len(cases) * 0.8


def test_every_rust_dev_error_is_detected_without_false_positives(cpu_project):
    score = pairs.score_dataset(DATASETS["rust-dev"].path, Runner())
    assert (score.miss_descriptions, score.false_positive_descriptions) == ([], [])


@pytest.mark.parametrize(
    ("call", "invalid", "valid", "message"),
    [
        ("x.dot(&Array2::<f64>::ones((%d, 2)))", 4, 3, "inputs 5 × 3 and 4 × 2"),  # noqa: RUF001
        ("x.t().row(%d)", 3, 2, "index < dim"),
        ("x.sum_axis(ndarray::Axis(%d))", 2, 1, "the len is 2 but the index is 2"),
        ("Array2::from_shape_vec((2, %d), vec![0; 6]).unwrap()", 4, 3, "OutOfBounds"),
    ],
)
def test_ndarray_shape_survives_references(tmp_path, call, invalid, valid, message):
    project = fetch_project(tmp_path, 'ndarray = "=0.17.2"')
    text = f"use ndarray::Array2;\nfn main() {{ let x = Array2::<f64>::zeros((5, 3)); {call}; }}"
    (finding,) = project.check_source(text % invalid)
    assert message in finding.message
    assert project.check_source(text % valid) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("x.to_vec2::<f64>()?;", "unexpected dtype"),
        ("x.to_vec3::<f32>()?;", "unexpected rank"),
        ("x.gt(0f32)?.where_cond(&x, &x.to_dtype(DType::F64)?)?;", "dtype mismatch in where"),
    ],
)
def test_modelled_candle_copies_and_kernels_keep_guards(cpu_project, call, message):
    text = create_program("let x = Tensor::zeros((2, 3), DType::F32, &Device::Cpu)?;", call)
    (finding,) = cpu_project.check_source(text)
    assert message in finding.message
    assert message in run_and_explain(cpu_project, text).message


def create_tensor(name, values, dtype):
    return f"let {name} = Tensor::new(&{values}, &Device::Cpu)?.to_dtype(DType::{dtype})?;"


@pytest.mark.parametrize(
    ("left", "right", "operation", "expected_fixes", "expected_sum"),
    [
        ("F32", "U8", "let a = a.matmul(&b.t()?)?;", [("Cast `b.t()?` to f32", "safe")], "2.75"),
        ("F32", "U32", "let a = a.mul(&b)?;", [("Cast `b` to f32", "unsafe")], "2.75"),
        ("F32", "F64", "let a = a.add(&b)?;", [("Cast `a` to f64", "safe")], "7.75"),
        ("F16", "F32", "let a = b.sub(&a)?;", [("Cast `a` to f32", "safe")], "6.25"),
        ("U8", "I64", "let a = a.add(&b)?;", [("Cast `a` to i64", "safe")], "7"),
        ("F16", "BF16", "let a = a.add(&b)?;", [], None),
        ("F16", "F32", "a.slice_set(&b, 0, 0)?;", [("Cast `b` to f16", "unsafe")], "7"),
    ],
)
def test_cast_widens_and_preserves_result(
    cpu_project, left, right, operation, expected_fixes, expected_sum
):
    text = create_program(
        create_tensor("a", "[[0.25f32, 0.5]]", left),
        create_tensor("b", "[[3f32, 4.]]", right),
        operation,
        "let sum = a.to_dtype(DType::F64)?.sum_all()?;",
        'print!("{}", sum.to_scalar::<f64>()?);',
    )
    finding, *_ = cpu_project.check_source(text)
    assert [(fix.title, fix.applicability) for fix in finding.fixes] == expected_fixes
    for fix in finding.fixes:
        cpu_project.write_main(LineIndex(text).apply_edits(fix.edits))
        assert cpu_project.run_cargo("run").stdout == expected_sum
