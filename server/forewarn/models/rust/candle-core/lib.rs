//! Models candle's storage, which is behind a lock and is modified by kernels. Each method here
//! replaces the real one of the same name. `Tensor`, `Shape` and `Layout`, with all their guards,
//! are read from the real source. Checked against candle-core 0.11 on the CPU.
//!
//! A storage is an unknown value with its dtype and device as metadata. Any kernel may fail.

use crate::cuda_backend::CudaStorageSlice;
use crate::op::{BackpropOp, ReduceOp};
use crate::{CpuStorage, CudaStorage, DType, Device, Error, Layout, Result, Shape, Storage, Tensor};
use forewarn::{create_matching_variant, get_metadata, select_matching_variants, unknown, with_metadata};

fn create_storage(dtype: DType, device: Device) -> Storage {
    let cpu = Storage::Cpu(create_matching_variant::<CpuStorage, _>(dtype));
    let cuda = Storage::Cuda(CudaStorage { slice: create_matching_variant::<CudaStorageSlice, _>(dtype) });
    let storage: Storage = select_matching_variants(device, [cpu, cuda, Storage::Metal(unknown())]);
    with_metadata(with_metadata(storage, "dtype", dtype), "device", device)
}

fn run_kernel(dtype: DType, device: &Device) -> Result<Storage> {
    unknown::<Result<()>>()?;
    Ok(create_storage(dtype, *device))
}

fn run_unary_kernel(storage: &Storage) -> Result<Storage> {
    unknown::<Result<()>>()?;
    Ok(*storage)
}

fn run_binary_kernel(left: &Storage, right: &Storage, op: &'static str) -> Result<Storage> {
    left.same_device(right, op)?;
    left.same_dtype(right, op)?;
    run_unary_kernel(left)
}

fn read_elements<S: crate::WithDType, T>(tensor: &Tensor) -> Result<T> {
    if let Storage::Cpu(storage) = &*tensor.storage() { S::cpu_storage_as_slice(storage)?; }
    unknown()
}

impl Error {
    fn bt(self) -> Self { self }
}

// Opaque, because no guard depends on their results.
impl TensorId {
    fn new() -> Self;
}

impl BackpropOp {
    fn new1(arg: _, f: _) -> Self;
    fn new2(first: _, second: _, f: _) -> Self;
}

impl Tensor {
    fn storage(&self) -> Box<Storage> { Box::new(create_storage(self.dtype, self.device)) }

    fn storage_mut(&self) -> Box<Storage> { self.storage() }

    fn storage_and_layout(&self) -> (Box<Storage>, &Layout) { (self.storage(), &self.layout) }

    fn sorted_nodes(&self) -> Vec<&Tensor>;

    // These check the rank, and omit the copying of each row.
    fn to_vec2<S: crate::WithDType>(&self) -> Result<Vec<Vec<S>>> { self.dims2()?; read_elements::<S, _>(self) }
    fn to_vec3<S: crate::WithDType>(&self) -> Result<Vec<Vec<Vec<S>>>> { self.dims3()?; read_elements::<S, _>(self) }
}

impl Device {
    fn zeros(&self, shape: &Shape, dtype: DType) -> Result<Storage> { run_kernel(dtype, self) }
    fn ones(&self, shape: &Shape, dtype: DType) -> Result<Storage> { run_kernel(dtype, self) }
    fn alloc_uninit(&self, shape: &Shape, dtype: DType) -> Result<Storage> { run_kernel(dtype, self) }
    fn rand_uniform_f64(&self, lo: f64, up: f64, shape: &Shape, dtype: DType) -> Result<Storage> { run_kernel(dtype, self) }
    fn rand_normal_f64(&self, mean: f64, std: f64, shape: &Shape, dtype: DType) -> Result<Storage> { run_kernel(dtype, self) }
    fn rand_uniform<T: crate::WithDType>(&self, lo: T, up: T, shape: &Shape) -> Result<Storage> { run_kernel(T::DTYPE, self) }
    fn rand_normal<T: crate::WithDType>(&self, mean: T, std: T, shape: &Shape) -> Result<Storage> { run_kernel(T::DTYPE, self) }
    fn storage_owned<S: crate::WithDType>(&self, data: Vec<S>) -> Result<Storage> { run_kernel(S::DTYPE, self) }
    fn storage_from_slice<D: crate::WithDType>(&self, data: &[D]) -> Result<Storage> { run_kernel(D::DTYPE, self) }
    fn storage<A: HasElementType>(&self, array: A) -> Result<Storage> { run_kernel(A::dtype(), self) }
}

/// A number, or an arbitrarily nested array of numbers, with the dtype of its elements.
trait HasElementType {
    fn dtype() -> DType;
}

impl<T: forewarn::num::Number + crate::WithDType> HasElementType for T { fn dtype() -> DType { T::DTYPE } }
impl<T: HasElementType> HasElementType for &T { fn dtype() -> DType { T::dtype() } }
impl<T: HasElementType> HasElementType for [T] { fn dtype() -> DType { T::dtype() } }
impl<T: HasElementType> HasElementType for Vec<T> { fn dtype() -> DType { T::dtype() } }
impl<T: HasElementType, const N: usize> HasElementType for [T; N] { fn dtype() -> DType { T::dtype() } }

impl Storage {
    fn dtype(&self) -> DType { get_metadata(self, "dtype") }
    fn device(&self) -> Device { get_metadata(self, "device") }

    fn to_dtype(&self, layout: &Layout, dtype: DType) -> Result<Self> { run_kernel(dtype, &self.device()) }
    fn try_clone(&self, layout: &Layout) -> Result<Self> { run_unary_kernel(self) }
    fn affine(&self, layout: &Layout, mul: f64, add: f64) -> Result<Self> { run_unary_kernel(self) }
    fn powf(&self, layout: &Layout, alpha: f64) -> Result<Self> { run_unary_kernel(self) }
    fn unary_impl<B>(&self, layout: &Layout) -> Result<Self> { run_unary_kernel(self) }

    fn binary_impl<B: crate::op::BinaryOpT>(&self, rhs: &Self, left: &Layout, right: &Layout) -> Result<Self> {
        run_binary_kernel(self, rhs, B::NAME)
    }

    fn matmul(&self, rhs: &Self, sizes: (usize, usize, usize, usize), left: &Layout, right: &Layout) -> Result<Self> {
        run_binary_kernel(self, rhs, "matmul")
    }

    fn elu(&self, layout: &Layout, alpha: f64) -> Result<Self> { run_unary_kernel(self) }
    fn avg_pool2d(&self, layout: &Layout, kernel: _, stride: _) -> Result<Self> { run_unary_kernel(self) }
    fn max_pool2d(&self, layout: &Layout, kernel: _, stride: _) -> Result<Self> { run_unary_kernel(self) }
    fn upsample_nearest1d(&self, layout: &Layout, size: usize) -> Result<Self> { run_unary_kernel(self) }
    fn upsample_nearest2d(&self, layout: &Layout, h: usize, w: usize) -> Result<Self> { run_unary_kernel(self) }
    fn index_add(&self, layout: &Layout, ids: &Self, ids_layout: &Layout, source: &Self, source_layout: &Layout, dim: usize) -> Result<Self> { run_unary_kernel(self) }
    fn gather(&self, layout: &Layout, ids: &Self, ids_layout: &Layout, dim: usize) -> Result<Self> { run_unary_kernel(self) }
    fn index_select(&self, ids: &Self, layout: &Layout, ids_layout: &Layout, dim: usize) -> Result<Self> { run_unary_kernel(self) }

    fn reduce_op(&self, op: ReduceOp, layout: &Layout, dims: &[usize]) -> Result<Self> {
        let gives_index = matches!(op, ReduceOp::ArgMin | ReduceOp::ArgMax);
        run_kernel(if gives_index { DType::U32 } else { self.dtype() }, &self.device())
    }

    fn cmp(&self, op: _, rhs: &Self, left: &Layout, right: &Layout) -> Result<Self> {
        run_binary_kernel(self, rhs, "cmp")?;
        run_kernel(DType::U8, &self.device())
    }

    fn conv1d(&self, layout: &Layout, kernel: &Self, kernel_layout: &Layout, params: _) -> Result<Self> { run_binary_kernel(self, kernel, "conv1d") }
    fn conv2d(&self, layout: &Layout, kernel: &Self, kernel_layout: &Layout, params: _) -> Result<Self> { run_binary_kernel(self, kernel, "conv2d") }
    fn conv_transpose1d(&self, layout: &Layout, kernel: &Self, kernel_layout: &Layout, params: _) -> Result<Self> { run_binary_kernel(self, kernel, "conv-transpose1d") }
    fn conv_transpose2d(&self, layout: &Layout, kernel: &Self, kernel_layout: &Layout, params: _) -> Result<Self> { run_binary_kernel(self, kernel, "conv_transpose2d") }

    fn where_cond(&self, layout: &Layout, on_true: &Self, left: &Layout, on_false: &Self, right: &Layout) -> Result<Self> {
        self.same_device(on_true, "where")?;
        run_binary_kernel(on_true, on_false, "where")
    }

    // These write only the elements, so the storage's dtype and device stay known.
    fn const_set(&mut self, value: _, layout: &Layout) -> Result<()> { unknown() }
    fn scatter_set(&mut self, layout: &Layout, ids: &Self, ids_layout: &Layout, source: &Self, source_layout: &Layout, dim: usize) -> Result<()> { unknown() }
    fn scatter_add(&mut self, layout: &Layout, ids: &Self, ids_layout: &Layout, source: &Self, source_layout: &Layout, dim: usize) -> Result<()> { unknown() }
    fn copy_strided_src(&self, dst: &mut Self, offset: usize, layout: &Layout) -> Result<()> { unknown() }
    fn copy2d(&self, dst: &mut Self, d1: usize, d2: usize, src_stride: usize, dst_stride: usize, src_offset: usize, dst_offset: usize) -> Result<()> { unknown() }
}
