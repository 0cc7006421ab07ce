//! What follows a convolution: normalisation, scale, residual and activation.

use burn::tensor::Tensor;

use crate::activation::Activation;

use crate::graph::Operand;
use crate::map::{Form, Map, contiguous};
use crate::normalise::{Moments, Normalise};

use crate::simd::MAX_LANES;

/// `activation(scale · norm(x) + residual)`, of which each part may be absent.
#[derive(Debug, Default)]
pub struct Epilogue<const D: usize> {
    /// Batch normalisation.
    pub norm: Option<Norm>,
    /// One factor per channel.
    pub scale: Option<Tensor<1>>,
    /// A tensor of the result's shape.
    pub residual: Option<Tensor<D>>,
    /// The last step.
    pub activation: Activation,
}

/// Batch normalisation.
#[derive(Debug)]
pub struct Norm {
    /// The scale of each channel.
    pub weight: Tensor<1>,
    /// The shift of each channel.
    pub bias: Tensor<1>,
    /// Added to the variance.
    pub eps: f64,
    /// The statistics to use, or `None` for those of the batch.
    pub statistics: Option<Statistics>,
}

/// The statistics of each channel.
#[derive(Debug)]
pub struct Statistics {
    /// The mean.
    pub mean: Tensor<1>,
    /// The variance; that of a batch is biased.
    pub variance: Tensor<1>,
}

/// The result of a block.
#[derive(Debug)]
pub struct Output<T> {
    /// The values.
    pub tensor: T,
    /// The batch's statistics, if those were used.
    pub statistics: Option<Statistics>,
}

impl Output<Operand> {
    pub(crate) fn into_tensor<const D: usize>(self) -> Output<Tensor<D>> {
        Output { tensor: self.tensor.into_tensor(), statistics: self.statistics }
    }
}

impl<const D: usize> Epilogue<D> {
    /// Applies the epilogue alone to `x` (batch, channel, space…).
    pub fn apply(&self, x: &Tensor<D>) -> Option<Output<Tensor<D>>> {
        let (x, stages) = (Operand::new(x)?, self.stages()?);
        let form =
            if self.norm.is_some() || self.scale.is_some() { x.form(1) } else { x.natural_form() }?;
        stages.fit(&form)?;
        Some(stages.apply(x, form).into_tensor())
    }

    pub(crate) fn stages(&self) -> Option<Stages> {
        let norm = match &self.norm {
            Some(norm) => Some(NormStage::new(norm)?),
            None => None,
        };
        let scale = Operand::any(self.scale.as_ref())?;
        Some(Stages {
            norm,
            scale,
            residual: Operand::any(self.residual.as_ref())?,
            activation: self.activation,
        })
    }
}

/// An epilogue whose tensors the kernels can read.
#[derive(Default)]
pub(crate) struct Stages {
    norm: Option<NormStage>,
    scale: Option<Operand>,
    residual: Option<Operand>,
    pub activation: Activation,
}

struct NormStage {
    weight: Operand,
    bias: Operand,
    eps: f32,
    /// The mean and the variance, unless they are the batch's.
    fixed: Option<[Operand; 2]>,
}

impl NormStage {
    fn new(norm: &Norm) -> Option<Self> {
        let weight = Operand::new(&norm.weight)?;
        let operand = |tensor| Operand::shaped(tensor, weight.shape());
        let fixed = match &norm.statistics {
            Some(fixed) => Some([operand(&fixed.mean)?, operand(&fixed.variance)?]),
            None => None,
        };
        Some(Self { bias: operand(&norm.bias)?, weight, eps: norm.eps as f32, fixed })
    }

    fn moments(&self) -> Option<Moments> {
        let [mean, variance] = self.fixed.as_ref()?.each_ref().map(|x| x.values().into_owned());
        Some(Moments { mean, variance })
    }
}

impl Stages {
    fn per_channel(&self) -> impl Iterator<Item = &Operand> {
        self.norm.iter().flat_map(|norm| [&norm.weight, &norm.bias]).chain(&self.scale)
    }

    /// All that [`Stages::fold_into`] reads: the epsilon, and tensors that each have their place.
    pub fn constants(&self) -> (Option<f32>, [Option<&Operand>; 5]) {
        let norm = self.norm.as_ref();
        let [mean, variance] = [0, 1].map(|index| Some(&norm?.fixed.as_ref()?[index]));
        let (weight, bias) = norm.map(|norm| (&norm.weight, &norm.bias)).unzip();
        (norm.map(|norm| norm.eps), [mean, variance, weight, bias, self.scale.as_ref()])
    }

    /// `None` unless they fit a map of this form.
    pub fn fit(&self, form: &Form) -> Option<()> {
        let channels = self.per_channel().all(|operand| operand.shape() == [form.channels]);
        (channels && self.residual.iter().all(|residual| residual.shape() == form.shape()))
            .then_some(())
    }

    /// Whether they need neither the batch's statistics nor gradients, and so can be fused.
    pub fn is_fixed(&self) -> bool {
        self.norm.iter().all(|norm| norm.fixed.is_some())
            && !self.per_channel().chain(&self.residual).any(Operand::is_tracked)
    }

    /// Appends fixed normalisation and the scale to `affine`.
    pub fn fold_into(&self, affine: &mut Affine) {
        if let Some(norm) = &self.norm
            && let Some(moments) = norm.moments()
        {
            affine.standardise(&moments, norm.eps);
            affine.multiply(&norm.weight.values());
            affine.add(&norm.bias.values());
        }
        if let Some(scale) = &self.scale {
            affine.multiply(&scale.values());
        }
    }

    pub fn residual(&self, form: Form) -> Option<Map> {
        self.residual.as_ref().map(|residual| Map::import(&residual.value, form))
    }

    /// Applies the stages, which fit `form`, as steps of their own in the graph.
    pub fn apply(self, mut x: Operand, form: Form) -> Output<Operand> {
        let plain = Normalise::default();
        let last = Normalise {
            weight: self.scale.as_ref(),
            residual: self.residual.as_ref(),
            activation: self.activation,
            ..plain
        };
        let Some(norm) = &self.norm else {
            let idle = self.scale.is_none()
                && self.residual.is_none()
                && self.activation == Activation::Identity;
            return Output {
                tensor: if idle { x } else { last.apply(&x, form) },
                statistics: None,
            };
        };
        let from_batch = norm.fixed.is_none();
        let moments = norm.moments().unwrap_or_else(|| Moments::of(&Map::import(&x.value, form)));
        let tensor = |values: &[f32]| {
            x.constant(contiguous(&[values.len()], |copy| copy.copy_from_slice(values)))
                .into_tensor()
        };
        let statistics = from_batch.then(|| Statistics {
            mean: tensor(&moments.mean),
            variance: tensor(&moments.variance),
        });
        let rest = if self.scale.is_some() { plain } else { last };
        let (weight, bias) = (Some(&norm.weight), Some(&norm.bias));
        x = Normalise { moments: Some((&moments, norm.eps)), from_batch, weight, bias, ..rest }
            .apply(&x, form);
        Output { tensor: if self.scale.is_some() { last.apply(&x, form) } else { x }, statistics }
    }
}

/// `x · scale + shift` for each channel, with room to read a vector from any of them.
#[derive(Clone)]
pub(crate) struct Affine {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
}

impl Affine {
    /// Adds `bias`, or does nothing.
    pub fn new(form: &Form, bias: Option<&Operand>) -> Self {
        let mut affine = Self {
            scale: vec![1.0; form.pitch + MAX_LANES],
            shift: vec![0.0; form.pitch + MAX_LANES],
        };
        if let Some(bias) = bias {
            affine.add(&bias.values());
        }
        affine
    }

    pub fn add(&mut self, terms: &[f32]) {
        self.shift.iter_mut().zip(terms).for_each(|(shift, term)| *shift += term);
    }

    pub fn multiply(&mut self, factors: &[f32]) {
        for values in [&mut self.scale, &mut self.shift] {
            values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
        }
    }

    pub fn standardise(&mut self, moments: &Moments, eps: f32) {
        self.shift.iter_mut().zip(&moments.mean).for_each(|(shift, mean)| *shift -= mean);
        self.multiply(
            &moments
                .variance
                .iter()
                .map(|variance| (variance + eps).sqrt().recip())
                .collect::<Vec<_>>(),
        );
    }
}
