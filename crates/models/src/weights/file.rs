//! Reads the floating-point tensors of safetensors and PyTorch files.

use std::path::Path;

use burn::store::pytorch_reader::{self, PytorchReader};
use burn::tensor::{DType, TensorData};
use safetensors::{Dtype, SafeTensors};

use crate::graph::to_array;
use crate::{Tensors, WeightsProblem};

/// Integer tensors, which are counters such as `num_batches_tracked`, are left out.
pub(super) fn read(path: &Path) -> Result<Tensors, WeightsProblem> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("safetensors") => read_safetensors(path),
        Some("pth" | "pt" | "bin") => read_pytorch(path),
        _ => Err(unreadable("its name does not end in .safetensors, .pth, .pt or .bin")),
    }
}

fn read_safetensors(path: &Path) -> Result<Tensors, WeightsProblem> {
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let mut tensors = Tensors::new();
    for (name, view) in SafeTensors::deserialize(&bytes).map_err(unreadable)?.iter() {
        let dtype = match view.dtype() {
            Dtype::F64 => DType::F64,
            Dtype::F32 => DType::F32,
            Dtype::F16 => DType::F16,
            Dtype::BF16 => DType::BF16,
            _ => continue,
        };
        let data = TensorData::from_bytes_vec(view.data().to_vec(), view.shape().to_vec(), dtype);
        tensors.insert(name.to_owned(), to_array(data));
    }
    Ok(tensors)
}

/// The reader interprets the pickle's tensors and containers, and runs none of its code.
fn read_pytorch(path: &Path) -> Result<Tensors, WeightsProblem> {
    let mut tensors = Tensors::new();
    for (name, tensor) in PytorchReader::new(path).map_err(unreadable)?.into_tensors() {
        let dtype = match tensor.dtype() {
            pytorch_reader::DType::F64 => DType::F64,
            pytorch_reader::DType::F32 => DType::F32,
            pytorch_reader::DType::F16 => DType::F16,
            pytorch_reader::DType::BF16 => DType::BF16,
            _ => continue,
        };
        let bytes = tensor.read().map_err(unreadable)?;
        let data = TensorData::from_bytes_vec(bytes, tensor.shape().to_vec(), dtype);
        tensors.insert(name, to_array(data));
    }
    Ok(tensors)
}

fn unreadable(cause: impl ToString) -> WeightsProblem {
    WeightsProblem::Unreadable(cause.to_string())
}
