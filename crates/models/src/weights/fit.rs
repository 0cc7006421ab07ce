//! Fits the tensors of a weights file to a network.

use bactolens_core::Progress;
use ndarray::{ArrayD, Axis};

use crate::graph::Value;
use crate::{Network, Tensors, WeightsProblem};

/// The tensors of `file` that `network` is to take, each with as many values as its layer.
pub(super) fn fit(
    network: &Network,
    mut file: Tensors,
    progress: &dyn Progress,
) -> Result<Tensors, WeightsProblem> {
    let (graph, spec) = (&network.graph, network.spec());
    let mut wanted = network.shapes_between(Value::INPUT, graph.features);
    if let Some(first) = file.get_mut(&wanted[0].0) {
        adapt_channels(first, spec.channels);
    }
    let mut fresh = Vec::new();
    if let Some(part) = spec.architecture.entry().unpublished
        && !file.keys().any(|name| name.starts_with(part))
    {
        wanted.retain(|(name, _)| !name.starts_with(part));
        fresh.push("decoder");
    }
    let head = network.shapes_between(graph.features, graph.scores);
    if file.get(&head[0].0).is_some_and(|weight| weight.shape().first() == Some(&spec.classes)) {
        wanted.extend(head);
    } else {
        head.iter().for_each(|(name, _)| drop(file.remove(name)));
        fresh.push("head");
    }

    let mut fitted = Tensors::new();
    for (name, expected) in &wanted {
        let values = file.remove(name).ok_or_else(|| WeightsProblem::Missing(name.clone()))?;
        if !fits(values.shape(), expected) {
            return Err(WeightsProblem::shape(name, values.shape(), expected));
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(WeightsProblem::NotFinite(name.clone()));
        }
        fitted.insert(name.clone(), values);
    }
    // ResNet-34's file has every tensor of ResNet-18, so only what is left over tells them apart.
    if let Some(name) = file.into_keys().find(|name| shares_a_root(name, &fitted)) {
        return Err(WeightsProblem::Unexpected(name));
    }
    if !fresh.is_empty() {
        let (parts, classes) = (fresh.join(" or "), spec.classes);
        progress.note(&format!(
            "the weights have no {parts} for {classes} classes; training makes one"
        ));
    }
    Ok(fitted)
}

/// Whether `name` lies in a top-level module that is being loaded, and not in another task's head.
fn shares_a_root(name: &str, loaded: &Tensors) -> bool {
    loaded.keys().any(|known| known.split('.').next() == name.split('.').next())
}

/// Files may hold a dense layer as a convolution, or a vector as (channel, 1, 1).
fn fits(found: &[usize], expected: &[usize]) -> bool {
    match (found, expected) {
        ([outputs, rest @ ..], [_, _]) => [*outputs, rest.iter().product()] == expected,
        ([length, rest @ ..], [_]) => [*length] == expected && rest.iter().all(|&axis| axis == 1),
        _ => found == expected,
    }
}

/// Makes a first convolution for colour take `channels`, so that an image whose channels are all
/// alike gives what it gave in three. One channel gets the sum of the colours' kernels.
fn adapt_channels(weight: &mut ArrayD<f32>, channels: usize) {
    if weight.ndim() < 3 || weight.shape()[1] != 3 || channels == 3 {
        return;
    }
    let share = weight.sum_axis(Axis(1)).insert_axis(Axis(1)) / channels as f32;
    *weight = share.select(Axis(1), &vec![0; channels]);
}
