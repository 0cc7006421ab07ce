//! One convolution of known shapes, and its two gradients, each by the cheapest method.

use burn::backend::flex::FlexTensor;

use super::cache::{Key, PackedWeights};
use super::filter::Filter;
use super::{depthwise, direct};
use crate::finish::Finish;
use crate::graph::Operand;
use crate::map::{Form, Map, contiguous};
use crate::pointer::Ptr;
use crate::window::{Direction, Window};
use crate::winograd::{self, Plan, Reuse};

/// Inputs with no more channels than this are not padded to whole vectors.
const THIN: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Direct,
    Depthwise,
    Winograd(Plan),
}

/// A convolution whose input, weights and output are known to fit one another.
#[derive(Clone)]
pub(super) struct Problem {
    pub input: Form,
    pub output: Form,
    window: Window,
    groups: usize,
    weight: Operand,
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
        Some(Self { input, output, window, groups, weight: weight.constant(weight.value.clone()) })
    }

    /// `x` as the other methods want it.
    pub fn import(&self, x: &FlexTensor) -> Map {
        if !self.is_thin() {
            return Map::import(x, self.input);
        }
        // With dense pixels and the padding written out, each row of a window is one run of values.
        let mut form = self
            .input
            .with_size([0, 1, 2].map(|axis| self.input.size[axis] + 2 * self.window.padding[axis]));
        form.pitch = form.channels;
        Map::copy(x, form, self.window.padding)
    }

    /// The output for an input from [`Problem::import`]. Without a cache the weights are used only once.
    ///
    /// # Safety
    /// `finish` must fit the output.
    pub unsafe fn forward(
        &self,
        input: &Map,
        finish: Option<Finish>,
        cache: Option<&PackedWeights>,
    ) -> Map {
        let weights = self.weight.values();
        let (filter, window) = (self.filter(Ptr::reading(&weights)), self.imported_window());
        let reuse = if cache.is_some() { Reuse::Kept } else { Reuse::Once };
        let method = self.method(&filter, &window, [input.form, self.output], reuse);
        let pack = || match method {
            Method::Direct => filter.pack(),
            Method::Depthwise => depthwise::pack(&filter),
            Method::Winograd(plan) => winograd::pack(&plan, &filter),
        };
        let key = Key { method, groups: self.groups, lanes: filter.isa.lanes };
        let packed =
            cache.map_or_else(|| pack().into(), |cache| cache.get(&self.weight.value, key, pack));
        let flow = (&window, Direction::Forward);
        // SAFETY: `new` checked the shapes, and the caller answers for `finish`.
        unsafe {
            match method {
                Method::Direct => {
                    direct::convolve(input, (&filter, &packed), flow, self.output, finish)
                }
                Method::Depthwise => depthwise::convolve(input, &packed, flow, self.output, finish),
                Method::Winograd(plan) => winograd::convolve(
                    &plan,
                    input,
                    (&filter, &packed),
                    &window,
                    self.output,
                    finish,
                ),
            }
        }
    }

    /// The gradient of the input from that of the output.
    pub fn input_gradient(&self, gradient: &Map) -> Map {
        let weights = self.weight.values();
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
    pub fn weight_gradient(&self, input: &Map, gradient: &Map) -> FlexTensor {
        contiguous(self.weight.shape(), |values| {
            let (filter, window) = (self.filter(Ptr::writing(values)), self.imported_window());
            // SAFETY: `new` checked the shapes, and the filter may write.
            unsafe {
                match self.method(&filter, &window, [input.form, self.output], Reuse::Once) {
                    Method::Direct => direct::weight_gradient(input, gradient, &window, &filter),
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

    fn method(&self, filter: &Filter, window: &Window, forms: [Form; 2], reuse: Reuse) -> Method {
        if self.is_depthwise() {
            Method::Depthwise
        } else if self.is_thin() {
            Method::Direct
        } else {
            Plan::choose(filter, window, forms, reuse).map_or(Method::Direct, Method::Winograd)
        }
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

    fn is_depthwise(&self) -> bool {
        self.groups > 1 && self.groups == self.input.channels && self.groups == self.output.channels
    }

    fn is_thin(&self) -> bool {
        self.groups == 1 && self.input.channels <= THIN
    }
}
