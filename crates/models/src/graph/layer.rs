//! The parameters of a step, under the names that PyTorch gives them.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId, RunningState};
use burn::tensor::{Gradients, Tensor, TensorData};
use ndarray::ArrayD;

use super::{Op, Step};
use crate::Tensors;
use crate::layers::{BatchNorm, ConvBlock, Dense, Dropout, LayerNorm};

/// Every kind of layer as one module type, so that Burn's generic code is compiled once.
#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "most layers are of the largest kind")]
pub(crate) enum Layer {
    Conv1(ConvBlock<3>),
    Conv2(ConvBlock<4>),
    Conv3(ConvBlock<5>),
    Dense(Dense),
    BatchNorm(BatchNorm),
    LayerNorm(LayerNorm),
    Dropout(Dropout),
    Vector(Param<Tensor<1>>),
    Tokens(Param<Tensor<3>>),
}

/// A parameter or a running statistic of any rank.
pub(crate) trait Parameter {
    fn id(&self) -> ParamId;
    /// Does not draw the initial values.
    fn shape(&self) -> Vec<usize>;
    fn values(&self) -> ArrayD<f32>;
    fn gradient(&self, gradients: &Gradients) -> Option<ArrayD<f32>>;
}

impl<const D: usize> Parameter for Param<Tensor<D>> {
    fn id(&self) -> ParamId {
        self.id
    }

    fn shape(&self) -> Vec<usize> {
        self.lazy_shape().to_vec()
    }

    fn values(&self) -> ArrayD<f32> {
        to_array(self.val().into_data())
    }

    fn gradient(&self, gradients: &Gradients) -> Option<ArrayD<f32>> {
        self.val().grad(gradients).map(|gradient| to_array(gradient.into_data()))
    }
}

/// The values of `data` as 32-bit floats.
pub(crate) fn to_array(data: TensorData) -> ArrayD<f32> {
    let shape = data.shape().to_vec();
    let values = data.convert::<f32>().try_into_vec().expect("the values were just made f32");
    ArrayD::from_shape_vec(shape, values).expect("a tensor's values fill its shape")
}

impl Layer {
    /// Shows each tensor of this layer of `step` to `see`, with its name.
    pub fn for_each(&self, step: &Step, see: &mut dyn FnMut(String, &dyn Parameter)) {
        self.visit(&mut Walk { step, path: Vec::new(), job: see });
    }

    /// Moves each tensor that `tensors` has for this layer of `step` into it. Shapes must match.
    pub fn load(mut self, step: &Step, tensors: &mut Tensors) -> Self {
        // Clones of a module share their running statistics, and must not see the new ones.
        if let Some(norm) = self.batch_norm() {
            for statistic in [&mut norm.running_mean, &mut norm.running_var] {
                *statistic = RunningState::new(statistic.value_sync());
            }
        }
        self.map(&mut Walk { step, path: Vec::new(), job: tensors })
    }

    fn batch_norm(&mut self) -> Option<&mut BatchNorm> {
        match self {
            Self::Conv1(block) => block.norm.as_mut(),
            Self::Conv2(block) => block.norm.as_mut(),
            Self::Conv3(block) => block.norm.as_mut(),
            Self::BatchNorm(norm) => Some(norm),
            _ => None,
        }
    }
}

/// Does `job` for each tensor of a layer, knowing the fields that lead to it.
struct Walk<'a, Job> {
    step: &'a Step,
    path: Vec<String>,
    job: Job,
}

impl<Job> Walk<'_, Job> {
    fn name(&self) -> String {
        // The path opens with the variant of `Layer`.
        match (&self.path[1..], &self.step.op) {
            ([_, field], Op::Conv(conv)) => {
                format!("{}.{field}", conv.norm.as_deref().unwrap_or(""))
            }
            ([field], _) => format!("{}.{field}", self.step.name),
            _ => self.step.name.clone(),
        }
    }
}

impl ModuleVisitor for Walk<'_, &mut dyn FnMut(String, &dyn Parameter)> {
    fn enter_module(&mut self, name: &str, _container: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _name: &str, _container: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let name = self.name();
        (self.job)(name, parameter);
    }
}

impl ModuleMapper for Walk<'_, &mut Tensors> {
    fn enter_module(&mut self, name: &str, _container: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _name: &str, _container: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let name = self.name();
        let Some(values) = self.job.remove(&name) else { return parameter };
        let data = TensorData::new(into_vec(values), parameter.lazy_shape());
        let (id, tensor) = (parameter.id, Tensor::from_data(data, &parameter.lazy_device()));
        parameter.transform_for_load(tensor, id)
    }
}

/// The values in row-major order, without a copy if they already lie so.
fn into_vec(values: ArrayD<f32>) -> Vec<f32> {
    if !values.is_standard_layout() {
        return values.iter().copied().collect();
    }
    let length = values.len();
    let (mut values, start) = values.into_raw_vec_and_offset();
    values.drain(..start.unwrap_or(0));
    values.truncate(length);
    values
}
