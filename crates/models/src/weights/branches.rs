//! Merges the parallel branches with which FastViT is trained into single convolutions.

use ndarray::{Array1, Array4, Axis, Ix4, s};

use crate::graph::Conv;
use crate::{Tensors, WeightsProblem};

/// Replaces each set of branches by its `reparam_conv`. A file that has none is left as it is.
pub(crate) fn merge_branches(tensors: &mut Tensors) -> Result<(), WeightsProblem> {
    // A token mixer is `x + scale · (mixer(x) − norm(x))`.
    for block in blocks(tensors, ".mixer.conv_kxk.0.conv.weight") {
        let mut merged = sum(tensors, &format!("{block}.mixer"), ["conv_kxk.0", "conv_scale"])?;
        let mut norm = merged.identity();
        norm.normalise(tensors, &format!("{block}.norm.identity"))?;
        merged.weight -= &norm.weight;
        merged.bias -= &norm.bias;
        merged.scale(&vector(tensors, &format!("{block}.layer_scale.gamma"), merged.bias.len())?);
        merged.weight += &merged.identity().weight;
        merged.store(tensors, &block);
    }
    for branches in [["conv_kxk.0", "conv_scale"], ["large_conv", "small_conv"]] {
        for block in blocks(tensors, &format!(".{}.conv.weight", branches[0])) {
            sum(tensors, &block, branches)?.store(tensors, &block);
        }
    }
    // The positions are `x + conv(x)`.
    for block in blocks(tensors, ".pos_enc.weight") {
        let mut merged = Linear::take(tensors, &format!("{block}.pos_enc.weight"))?;
        merged.bias = vector(tensors, &format!("{block}.pos_enc.bias"), merged.bias.len())?;
        merged.weight += &merged.identity().weight;
        merged.store(tensors, &block);
    }
    Ok(())
}

/// What comes before `suffix` in the names that end with it.
fn blocks(tensors: &Tensors, suffix: &str) -> Vec<String> {
    tensors.keys().filter_map(|name| name.strip_suffix(suffix)).map(str::to_owned).collect()
}

/// The sum of a block's `large` branch, and of its `small` and identity branches if it has them.
fn sum(
    tensors: &mut Tensors,
    block: &str,
    [large, small]: [&str; 2],
) -> Result<Linear, WeightsProblem> {
    let branch = |tensors: &mut Tensors, name| {
        let mut conv = Linear::take(tensors, &format!("{block}.{name}.conv.weight"))?;
        conv.normalise(tensors, &format!("{block}.{name}.bn"))?;
        Ok(conv)
    };
    let mut total: Linear = branch(tensors, large)?;
    let name = format!("{block}.{small}.conv.weight");
    if tensors.contains_key(&name) {
        total.add(&branch(tensors, small)?, &name)?;
    }
    let name = format!("{block}.identity");
    if tensors.contains_key(&format!("{name}.weight")) {
        let mut identity = total.identity();
        identity.normalise(tensors, &name)?;
        total.add(&identity, &name)?;
    }
    Ok(total)
}

fn vector(tensors: &mut Tensors, name: &str, length: usize) -> Result<Array1<f32>, WeightsProblem> {
    match tensors.remove(name) {
        Some(values) if values.len() == length => Ok(values.into_iter().collect()),
        Some(values) => Err(WeightsProblem::shape(name, values.shape(), &[length])),
        None => Err(WeightsProblem::Missing(name.to_owned())),
    }
}

/// A convolution with a bias.
struct Linear {
    weight: Array4<f32>,
    bias: Array1<f32>,
}

impl Linear {
    fn take(tensors: &mut Tensors, name: &str) -> Result<Self, WeightsProblem> {
        let values =
            tensors.remove(name).ok_or_else(|| WeightsProblem::Missing(name.to_owned()))?;
        let weight = values.into_dimensionality::<Ix4>().ok().filter(|weight| !weight.is_empty());
        let weight = weight.ok_or_else(|| WeightsProblem::Unexpected(name.to_owned()))?;
        Ok(Self { bias: Array1::zeros(weight.dim().0), weight })
    }

    /// The convolution of this shape that changes nothing.
    fn identity(&self) -> Self {
        let (outputs, inputs, rows, columns) = self.weight.dim();
        let weight = Array4::from_shape_fn(self.weight.dim(), |(output, input, row, column)| {
            f32::from((input, row, column) == (output % inputs, rows / 2, columns / 2))
        });
        Self { weight, bias: Array1::zeros(outputs) }
    }

    fn scale(&mut self, factors: &Array1<f32>) {
        for (mut kernel, &factor) in self.weight.axis_iter_mut(Axis(0)).zip(factors) {
            kernel *= factor;
        }
        self.bias *= factors;
    }

    /// Folds in the batch normalisation `name`.
    fn normalise(&mut self, tensors: &mut Tensors, name: &str) -> Result<(), WeightsProblem> {
        let outputs = self.bias.len();
        let mut field = |field| vector(tensors, &format!("{name}.{field}"), outputs);
        self.bias -= &field("running_mean")?;
        self.scale(&(field("weight")? / (field("running_var")? + Conv::NORM_EPS as f32).sqrt()));
        self.bias += &field("bias")?;
        Ok(())
    }

    /// Adds the branch `name`, whose kernel is no larger, at the centre.
    fn add(&mut self, other: &Self, name: &str) -> Result<(), WeightsProblem> {
        let (ours, theirs) = (self.weight.shape(), other.weight.shape());
        if ours[..2] != theirs[..2] || ours[2] < theirs[2] || ours[3] < theirs[3] {
            return Err(WeightsProblem::shape(name, theirs, ours));
        }
        let [rows, columns] = [2, 3].map(|axis| {
            let margin = (ours[axis] - theirs[axis]) / 2;
            margin..margin + theirs[axis]
        });
        self.weight.slice_mut(s![.., .., rows, columns]).scaled_add(1.0, &other.weight);
        self.bias += &other.bias;
        Ok(())
    }

    fn store(self, tensors: &mut Tensors, block: &str) {
        tensors.insert(format!("{block}.reparam_conv.weight"), self.weight.into_dyn());
        tensors.insert(format!("{block}.reparam_conv.bias"), self.bias.into_dyn());
    }
}
