//! Models the raw pointer casts that convert an array to a reference to its layout. All guards are
//! read from the real source. Checked against ndarray 0.17.

use crate::{ArrayRef, LayoutRef, RawRef, RemoveAxis};

impl Deref for ArrayBase {
    fn deref(&self) -> _ { &ArrayRef(LayoutRef(self.parts)) }
}

impl ArrayBase {
    fn as_layout_ref(&self) -> _ { &LayoutRef(self.parts) }

    fn index_axis_move(self, axis: _, index: usize) -> _ {
        let parts = self.parts;
        LayoutRef(parts).collapse_axis(axis, index);
        self.with_strides_dim(parts.strides.remove_axis(axis), parts.dim.remove_axis(axis))
    }
}

impl Deref for ArrayRef {
    fn deref(&self) -> _ { &RawRef(self.0) }
}
