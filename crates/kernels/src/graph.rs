//! The bridge to Burn's tensors and to its graph of gradients.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt;

use burn::backend::autodiff::NodeId;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::flex::FlexTensor;
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::FloatTensor;
use burn::backend::{
    Autodiff, BackendTensor, DispatchAutodiffContext, DispatchTensor, DispatchTensorKind, Flex,
};
use burn::tensor::{DType, Shape, Tensor};

use crate::map::{Form, Map};
use crate::normalise::Normalise;

/// The most operands of one operation.
pub(crate) const OPERANDS: usize = 4;

type Node = FloatTensor<Autodiff<Flex>>;

/// The gradient of each operand, in order.
pub(crate) type OperandGradients = Vec<Option<FlexTensor>>;

/// A tensor of 32-bit floats on the CPU that is not empty, with its place in the graph if it has
/// one.
#[derive(Clone)]
pub(crate) struct Operand {
    pub value: FlexTensor,
    node: Option<Node>,
    context: DispatchAutodiffContext,
}

impl Operand {
    /// `None` for any other tensor.
    pub fn new<const D: usize>(tensor: &Tensor<D>) -> Option<Self> {
        Self::from_dispatch(tensor.clone().into_dispatch())
    }

    /// An operand that may be absent, and must have `shape` if it is not.
    pub fn optional<const D: usize>(
        tensor: Option<&Tensor<D>>,
        shape: &[usize],
    ) -> Option<Option<Self>> {
        tensor.map_or(Some(None), |tensor| Self::shaped(tensor, shape).map(Some))
    }

    /// An operand that may be absent.
    pub fn any<const D: usize>(tensor: Option<&Tensor<D>>) -> Option<Option<Self>> {
        tensor.map_or(Some(None), |tensor| Self::new(tensor).map(Some))
    }

    pub fn shaped<const D: usize>(tensor: &Tensor<D>, shape: &[usize]) -> Option<Self> {
        Self::new(tensor).filter(|operand| operand.shape() == shape)
    }

    pub fn from_dispatch(tensor: DispatchTensor) -> Option<Self> {
        let (value, node) = match tensor.kind {
            DispatchTensorKind::Flex(BackendTensor::Float(value)) => (value, None),
            DispatchTensorKind::Autodiff(inner) => match *inner {
                DispatchTensorKind::Flex(BackendTensor::Autodiff(node)) => {
                    (node.primitive().clone(), Some(node))
                }
                _ => return None,
            },
            _ => return None,
        };
        let served = value.dtype() == DType::F32 && value.layout().num_elements() > 0;
        served.then_some(Self { value, node, context: tensor.autodiff })
    }

    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_dispatch(self.into_dispatch())
    }

    pub fn into_dispatch(self) -> DispatchTensor {
        let kind = match self.node {
            Some(node) => DispatchTensorKind::Autodiff(Box::new(DispatchTensorKind::Flex(
                BackendTensor::Autodiff(node),
            ))),
            None => DispatchTensorKind::Flex(BackendTensor::Float(self.value)),
        };
        DispatchTensor { kind, autodiff: self.context }
    }

    pub fn shape(&self) -> &[usize] {
        self.value.layout().shape()
    }

    /// Whether a gradient is wanted for it.
    pub fn is_tracked(&self) -> bool {
        self.node.as_ref().is_some_and(Node::is_tracked)
    }

    /// Whether it is on a device that trains.
    pub fn is_autodiff(&self) -> bool {
        self.context != DispatchAutodiffContext::Disabled
    }

    /// Its form, if its rank allows one.
    pub fn form(&self, channel_axis: usize) -> Option<Form> {
        (2..=5).contains(&self.shape().len()).then(|| Form::new(self.shape(), channel_axis))
    }

    /// The form that suits its memory, for operations to which all axes are alike.
    pub fn natural_form(&self) -> Option<Form> {
        let strides = self.value.layout().strides();
        self.form(if strides.get(1) == Some(&1) { 1 } else { strides.len() - 1 })
    }

    pub fn map(&self, channel_axis: usize) -> Option<Map> {
        Some(Map::import(&self.value, self.form(channel_axis)?))
    }

    /// Its values in logical order.
    pub fn values(&self) -> Cow<'_, [f32]> {
        values(&self.value)
    }

    /// `value` on the same device, with no gradient.
    pub fn constant(&self, value: FlexTensor) -> Self {
        Self {
            node: self.node.as_ref().map(|_| Node::new(value.clone())),
            value,
            context: self.context,
        }
    }
}

/// The values of `tensor` in logical order.
pub(crate) fn values(tensor: &FlexTensor) -> Cow<'_, [f32]> {
    match tensor.as_slice() {
        Some(values) => Cow::Borrowed(values),
        None => Cow::Owned(tensor.to_contiguous().storage().to_vec()),
    }
}

/// Enters `output` in the graph as the result of `operands`, of which the first is present.
///
/// `backward` gets the output's gradient, and which operands want one.
pub(crate) fn record(
    operands: &[Option<&Operand>],
    output: Map,
    backward: impl FnOnce(Map, [bool; OPERANDS]) -> OperandGradients + Send + 'static,
) -> Operand {
    let form = output.form;
    let step =
        Step(Box::new(move |gradient, wanted| backward(Map::import(&gradient, form), wanted)));
    record_step(operands, output.tensor, step)
}

fn record_step(operands: &[Option<&Operand>], value: FlexTensor, step: Step) -> Operand {
    let present = || operands.iter().flatten();
    let context = present()
        .fold(DispatchAutodiffContext::Disabled, |merged, operand| merged.merge(operand.context));
    let node = if present().any(|operand| operand.is_tracked()) {
        let parents = std::array::from_fn(|index| match operands.get(index) {
            Some(Some(Operand { node: Some(node), .. })) => node.node(),
            _ => Node::new(value.clone()).node(),
        });
        // Under either strategy, the result of a compute-bound step is kept and not recomputed.
        Some(step.prepare::<NoCheckpointing>(parents).compute_bound().stateless(value.clone()))
    } else {
        (context != DispatchAutodiffContext::Disabled).then(|| Node::new(value.clone()))
    };
    Operand { value, node, context }
}

struct Step(Box<dyn FnOnce(FlexTensor, [bool; OPERANDS]) -> OperandGradients + Send>);

impl fmt::Debug for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a kernel's backward step")
    }
}

impl Backward<Flex, OPERANDS> for Step {
    type State = ();

    fn backward(self, ops: Ops<(), OPERANDS>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let results = self.0(
            gradients.consume::<Flex>(&ops.node),
            ops.parents.each_ref().map(Option::is_some),
        );
        for (parent, gradient) in ops.parents.into_iter().zip(results) {
            let (Some(parent), Some(mut gradient)) = (parent, gradient) else { continue };
            // Burn adds the gradients of a shared map in its logical order, which is slow with
            // channels last.
            let is_intermediate = parent.requirement == ops.node.requirement;
            if is_intermediate
                && REGISTERED.with_borrow_mut(|registered| registered.note(gradients, parent.id))
            {
                gradient = sum(gradient, gradients.consume::<Flex>(&parent));
            }
            gradients.register::<Flex>(parent.id, gradient);
        }
    }
}

thread_local! {
    static REGISTERED: RefCell<Registered> = RefCell::new(Registered {
        marker: Node::new(FlexTensor::zeros(Shape::new([1]), DType::F32)),
        nodes: HashSet::new(),
    });
}

/// The nodes that the kernels have given a gradient in this thread's backward pass, which Burn does
/// not tell.
struct Registered {
    /// Gets a gradient in each pass, so that a new pass is known by its having none.
    marker: Node,
    nodes: HashSet<NodeId>,
}

impl Registered {
    /// Notes `node`, and tells whether it was noted before.
    fn note(&mut self, gradients: &mut Gradients, node: NodeId) -> bool {
        if gradients.get(&self.marker).is_none() {
            gradients.register::<Flex>(self.marker.id(), self.marker.primitive().clone());
            self.nodes.clear();
        }
        !self.nodes.insert(node)
    }
}

fn sum(a: FlexTensor, b: FlexTensor) -> FlexTensor {
    let [a, b] = [a, b].map(|value| Operand {
        value,
        node: None,
        context: DispatchAutodiffContext::Disabled,
    });
    match a.natural_form() {
        Some(form) => {
            Normalise { residual: Some(&b), ..Normalise::default() }.apply(&a, form).value
        }
        None => Flex::float_add(a.value, b.value),
    }
}
