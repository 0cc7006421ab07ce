//! One convolution of known shapes, and its two gradients, each by the cheapest method.

use burn::backend::flex::FlexTensor;

use super::filter::Filter;
use super::{depthwise, direct, direct_gradient, dots};
use crate::epilogue::Affine;
use crate::finish::Finish;
use crate::graph::{Operand, values};
use crate::map::{Form, Map, contiguous};
use crate::memory::Buffer;
use crate::pointer::Ptr;
use crate::window::{Direction, Window};
use crate::winograd::{self, Plan, Reuse};

/// Inputs with no more channels than this are not padded to whole vectors.
const THIN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    Direct,
    Depthwise,
    Dots,
    Winograd(Plan),
}

/// Weights as a method reads them.
pub(super) struct Packed {
    method: Method,
    weights: Buffer,
    /// What is to be added to each channel's sums.
    pub shift: Vec<f32>,
}

/// A convolution whose input, weights and output are known to fit one another.
pub(super) struct Problem {
    pub input: Form,
    pub output: Form,
    window: Window,
    groups: usize,
    weight: FlexTensor,
}

impl Problem {
    /// `None` if they do not fit.
    pub fn new(input: Form, weight: &Operand, window: Window, groups: usize) -> Option<Self> {
        let [outputs, inputs, kernel @ ..] = weight.shape() else { return None };
        let fits = inputs * groups == input.channels
            && outputs.is_multiple_of(groups)
            && window.kernel.ends_with(kernel)
            && kernel.iter().product::<usize>() == window.taps();
        let output = window.output(input).filter(|_| fits)?.with_channels(*outputs);
        Some(Self { input, output, window, groups, weight: weight.value.clone() })
    }

    /// `x` as the other methods want it.
    pub fn import(&self, x: &FlexTensor) -> Map {
        // A dense layer reads one value at a time, so its input needs no padding to whole vectors.
        if self.is_dense()
            && let Some(map) = Map::view(x, self.input.unpadded())
        {
            return map;
        }
        if !self.is_thin() {
            return Map::import(x, self.input);
        }
        // With dense pixels and the padding written out, each row of a window is one run of values.
        let size = [0, 1, 2].map(|axis| self.input.size[axis] + 2 * self.window.padding[axis]);
        let form = self.input.with_size(size).unpadded();
        Map::copy(x, form, self.window.padding)
    }

    /// The cheapest method for the output, and for the gradient of the weights.
    pub fn method(&self, reuse: Reuse) -> Method {
        let is_narrow_row =
            self.input.pixels() == 1 && self.output.channels <= 32 && self.input.channels >= 256;
        if self.is_depthwise() {
            Method::Depthwise
        } else if reuse == Reuse::Kept && self.is_dense() && is_narrow_row {
            Method::Dots
        } else if self.is_thin() {
            Method::Direct
        } else {
            let (filter, forms) = (self.filter(Ptr::reading(&[])), [self.input, self.output]);
            Plan::choose(&filter, &self.window, forms, reuse)
                .map_or(Method::Direct, Method::Winograd)
        }
    }

    /// The weights for `method`, with `affine` folded in.
    pub fn pack(&self, method: Method, Affine { scale, shift }: Affine) -> Packed {
        let mut weights = values(&self.weight);
        if scale.iter().any(|&factor| factor != 1.0) {
            let each = weights.len() / self.output.channels;
            for (kernel, factor) in weights.to_mut().chunks_mut(each).zip(scale) {
                kernel.iter_mut().for_each(|weight| *weight *= factor);
            }
        }
        let filter = self.filter(Ptr::reading(&weights));
        let weights = match method {
            Method::Direct => filter.pack(),
            Method::Depthwise => depthwise::pack(&filter),
            Method::Dots => dots::pack(&weights, &self.input),
            Method::Winograd(plan) => winograd::pack(&plan, &filter),
        };
        Packed { method, weights, shift }
    }

    /// The output for an input from [`Problem::import`].
    ///
    /// # Safety
    /// The weights must have been packed for such a problem, and `finish` must fit the output.
    pub unsafe fn forward(&self, input: &Map, packed: &Packed, finish: Option<Finish>) -> Map {
        let (filter, window) = (self.filter(Ptr::reading(&[])), self.imported_window());
        let (weights, output) = ((&filter, &packed.weights[..]), self.output);
        let flow = (&window, Direction::Forward);
        // SAFETY: `new` checked the shapes, and the caller answers for the rest.
        unsafe {
            match packed.method {
                Method::Direct => direct::convolve(input, weights, flow, output, finish),
                Method::Depthwise => depthwise::convolve(input, weights.1, flow, output, finish),
                Method::Dots => dots::multiply(input, weights.1, output, finish),
                Method::Winograd(plan) => {
                    winograd::convolve(&plan, input, weights, &window, output, finish)
                }
            }
        }
    }

    /// The gradient of the input from that of the output.
    pub fn input_gradient(&self, gradient: &Map) -> Map {
        let weights = values(&self.weight);
        let (filter, flow) =
            (self.filter(Ptr::reading(&weights)), (&self.window, Direction::Backward));
        if self.is_depthwise() {
            // SAFETY: `new` checked the shapes.
            return unsafe {
                depthwise::convolve(gradient, &depthwise::pack(&filter), flow, self.input, None)
            };
        }
        let filter = filter.transposed();
        if let Some(window) = self.window.reversed()
            && let Some(plan) =
                Plan::choose(&filter, &window, [self.output, self.input], Reuse::Once)
        {
            let packed = winograd::pack(&plan, &filter.mirrored());
            // SAFETY: the reversed window leads from the output's shape to the input's.
            return unsafe {
                winograd::convolve(&plan, gradient, (&filter, &packed), &window, self.input, None)
            };
        }
        // SAFETY: `new` checked the shapes.
        unsafe { direct::convolve(gradient, (&filter, &filter.pack()), flow, self.input, None) }
    }

    /// The gradient of the weights from that of the output, for an input from [`Problem::import`].
    ///
    /// # Safety
    /// The method must be one for this problem.
    pub unsafe fn weight_gradient(
        &self,
        method: Method,
        input: &Map,
        gradient: &Map,
    ) -> FlexTensor {
        contiguous(self.weight.layout().shape(), |values| {
            let (filter, window) = (self.filter(Ptr::writing(values)), self.imported_window());
            // SAFETY: `new` checked the shapes, and the filter may write.
            unsafe {
                match method {
                    Method::Direct | Method::Dots => {
                        direct_gradient::weight_gradient(input, gradient, &window, &filter)
                    }
                    Method::Depthwise => {
                        depthwise::weight_gradient(input, gradient, &window, &filter)
                    }
                    Method::Winograd(plan) => {
                        winograd::weight_gradient(&plan, input, gradient, &window, &filter)
                    }
                }
            }
        })
    }

    fn filter(&self, values: Ptr) -> Filter {
        let (inputs, outputs, groups) = (self.input.channels, self.output.channels, self.groups);
        let [groups, outputs, inputs] = if self.is_depthwise() {
            [1, outputs, 1]
        } else {
            [groups, outputs / groups, inputs / groups]
        };
        Filter::new(self.input.isa, values, [groups, outputs, inputs, self.window.taps()])
    }

    fn imported_window(&self) -> Window {
        if self.is_thin() { Window { padding: [0; 3], ..self.window } } else { self.window }
    }

    fn is_dense(&self) -> bool {
        self.groups == 1 && self.window == Window::POINT
    }

    fn is_depthwise(&self) -> bool {
        self.groups > 1 && self.groups == self.input.channels && self.groups == self.output.channels
    }

    fn is_thin(&self) -> bool {
        self.groups == 1 && self.input.channels <= THIN
    }
}
