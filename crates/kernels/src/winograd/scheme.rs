//! The transforms along one axis, as vector code with their zeros left out.

use pulp::{Simd, WithSimd};

use super::matrices::{MAX, Matrices, Program};
use crate::finish::Finish;
use crate::pointer::Ptr;
use crate::simd::{InstructionSet, Vector, unrolled};

/// Which matrix a transform applies.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// From inputs to points.
    Input,
    /// From taps to points.
    Filter,
    /// From points to outputs.
    Output,
    /// From the outputs' gradients to the points'.
    OutputGradient,
    /// From the points' gradients to the taps'.
    FilterGradient,
}

/// One way to convolve along an axis.
pub(super) struct Scheme {
    pub outputs: usize,
    pub taps: usize,
    pub stride: usize,
    /// Whether it only serves an axis that is one tile between two zeros of padding.
    pub whole: bool,
    pub points: usize,
    /// See [`Matrices::noise`].
    pub noise: f64,
    stages: [fn(InstructionSet, &Lines); 5],
}

/// The index of the scheme for six outputs and three taps.
pub(super) const SIX: usize = 7;

/// The first is for an axis along which the kernel has one tap, whatever the stride: it copies.
pub(super) static SCHEMES: [Scheme; 14] = [
    Scheme::new::<1, 1, 1, false>(),
    Scheme::new::<1, 3, 1, false>(),
    Scheme::new::<2, 3, 1, true>(),
    Scheme::new::<2, 3, 1, false>(),
    Scheme::new::<3, 3, 1, false>(),
    Scheme::new::<4, 3, 1, false>(),
    Scheme::new::<5, 3, 1, false>(),
    Scheme::new::<6, 3, 1, false>(),
    Scheme::new::<1, 3, 2, false>(),
    Scheme::new::<2, 3, 2, false>(),
    Scheme::new::<3, 3, 2, false>(),
    Scheme::new::<4, 3, 2, false>(),
    Scheme::new::<2, 5, 1, false>(),
    Scheme::new::<4, 5, 1, false>(),
];

impl Scheme {
    const fn new<
        const OUTPUTS: usize,
        const TAPS: usize,
        const STRIDE: usize,
        const WHOLE: bool,
    >() -> Self {
        fn run<
            const O: usize,
            const T: usize,
            const S: usize,
            const W: bool,
            const STAGE: usize,
        >(
            isa: InstructionSet,
            lines: &Lines,
        ) {
            isa.run(Pass::<O, T, S, W, STAGE>(lines));
        }
        let matrices = Matrices::new(OUTPUTS, TAPS, STRIDE, WHOLE);
        let stages = [
            run::<OUTPUTS, TAPS, STRIDE, WHOLE, 0>,
            run::<OUTPUTS, TAPS, STRIDE, WHOLE, 1>,
            run::<OUTPUTS, TAPS, STRIDE, WHOLE, 2>,
            run::<OUTPUTS, TAPS, STRIDE, WHOLE, 3>,
            run::<OUTPUTS, TAPS, STRIDE, WHOLE, 4>,
        ];
        let (points, noise) = (matrices.input.rows, matrices.noise());
        Self { outputs: OUTPUTS, taps: TAPS, stride: STRIDE, whole: WHOLE, points, noise, stages }
    }

    /// The inputs that a tile reads.
    pub fn span(&self) -> usize {
        (self.outputs - 1) * self.stride + self.taps
    }

    /// Transforms `lines`.
    ///
    /// # Safety
    /// All that they name must be valid, by the rules of [`Ptr`].
    pub unsafe fn run(&self, stage: Stage, isa: InstructionSet, lines: &Lines) {
        self.stages[stage as usize](isa, lines);
    }
}

/// One end of some [`Lines`].
#[derive(Clone, Copy)]
pub(super) struct End {
    pub start: Ptr,
    /// The floats between the elements of a line.
    pub step: usize,
    /// The floats between planes of lines, and between the lines of one.
    pub line_steps: [usize; 2],
    /// A bit for each element that exists. The others are read as zeros, and not written.
    pub present: u32,
}

/// Lines to transform, whose elements are runs of `len` channels.
pub(super) struct Lines {
    pub from: End,
    pub to: End,
    /// The planes, and the lines of each.
    pub counts: [usize; 2],
    pub len: usize,
    /// Applied by [`Stage::Output`].
    pub finish: Option<Finish>,
}

struct Pass<
    'a,
    const OUTPUTS: usize,
    const TAPS: usize,
    const STRIDE: usize,
    const WHOLE: bool,
    const STAGE: usize,
>(&'a Lines);

impl<const O: usize, const T: usize, const S: usize, const W: bool, const STAGE: usize>
    Pass<'_, O, T, S, W, STAGE>
{
    /// In the order of [`Stage`].
    const PROGRAM: Program = {
        let Matrices { input, filter, output } = Matrices::new(O, T, S, W);
        let (input, filter, output) =
            (Program::new(input), Program::new(filter), Program::new(output));
        [input, filter, output.transposed(), output, filter.transposed()][STAGE]
    };
    const IS_OUTPUT: bool = STAGE == Stage::Output as usize;

    #[inline(always)]
    fn writes(to: &End, element: usize) -> bool {
        element < const { Self::PROGRAM.matrix.rows }
            && (!Self::IS_OUTPUT || to.present & (1 << element) != 0)
    }

    /// The transform of one vector of channels of the line at offset `at`.
    #[inline(always)]
    unsafe fn transform<V: Simd>(simd: V, from: &End, at: usize) -> [Vector<V>; MAX] {
        let [mut x, mut y] = [[Vector::splat(simd, 0.0); MAX]; 2];
        unrolled!(I in 0..MAX => if const { I < Self::PROGRAM.matrix.columns }
            && (Self::IS_OUTPUT || from.present & (1 << I) != 0)
        {
            // SAFETY: promised by the caller of `Scheme::run`.
            x[I] = unsafe { from.start.add(at + I * from.step).load(simd) };
        });
        unrolled!(I in 0..MAX => if const { Self::PROGRAM.before[I] } { butterfly(&mut x, I) });
        unrolled!(I in 0..MAX => if const { I < Self::PROGRAM.matrix.rows } {
            let factor = const { Self::PROGRAM.matrix.values[I][Self::PROGRAM.lead(I)] as f32 };
            y[I] = x[const { Self::PROGRAM.lead(I) }] * factor;
            unrolled!(J in 0..MAX => if const { Self::PROGRAM.follows(I, J) } {
                y[I] = add_term(y[I], x[J], const { Self::PROGRAM.matrix.values[I][J] as f32 });
            });
        });
        unrolled!(I in 0..MAX => if const { Self::PROGRAM.after[I] } { butterfly(&mut y, I) });
        y
    }
}

impl<const O: usize, const T: usize, const S: usize, const W: bool, const STAGE: usize> WithSimd
    for Pass<'_, O, T, S, W, STAGE>
{
    type Output = ();

    #[inline(always)]
    fn with_simd<V: Simd>(self, simd: V) {
        let Lines { from, to, counts, len, finish } = *self.0;
        for plane in 0..counts[0] {
            for line in 0..counts[1] {
                let offset = |end: &End| plane * end.line_steps[0] + line * end.line_steps[1];
                for vector in 0..len / V::F32_LANES {
                    let channel = vector * V::F32_LANES;
                    let at = offset(&to) + channel;
                    // SAFETY: promised by the caller of `Scheme::run`.
                    unsafe {
                        let y = Self::transform(simd, &from, offset(&from) + channel);
                        match &finish {
                            Some(finish) if Self::IS_OUTPUT => {
                                let shift = finish.shift.add(channel).load(simd);
                                unrolled!(I in 0..MAX => if Self::writes(&to, I) {
                                    let at = at + I * to.step;
                                    to.start.add(at).store(finish.end(y[I] + shift, at));
                                });
                            }
                            _ => {
                                unrolled!(I in 0..MAX => if Self::writes(&to, I) {
                                    to.start.add(at + I * to.step).store(y[I]);
                                });
                            }
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn butterfly<S: Simd>(values: &mut [Vector<S>; MAX], first: usize) {
    let (a, b) = (values[first], values[first + 1]);
    (values[first], values[first + 1]) = (a + b, a - b);
}

#[inline(always)]
fn add_term<S: Simd>(sum: Vector<S>, value: Vector<S>, factor: f32) -> Vector<S> {
    match factor {
        1.0 => sum + value,
        -1.0 => sum - value,
        _ => value.mul_add(value.constant(factor), sum),
    }
}
