//! The matrices of Toom–Cook's convolution along one axis, worked out at compile time.
//!
//! A tile of outputs is `Aᵀ((G·kernel) ⊙ (Bᵀ·inputs))`. See Lavin and Gray, "Fast algorithms for
//! convolutional neural networks" (2016). With a stride, the even and the odd taps are two such
//! convolutions of stride one, whose points lie side by side.

/// The most rows or columns of any matrix.
pub(super) const MAX: usize = 9;

#[derive(Clone, Copy)]
pub(super) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub values: [[f64; MAX]; MAX],
}

/// Counts `$index` through a range, where `for` is not allowed.
macro_rules! count {
    ($index:ident in $start:expr, $end:expr => $body:expr) => {{
        let mut $index = $start;
        while $index < $end {
            $body;
            $index += 1;
        }
    }};
}

impl Matrix {
    const fn new(columns: usize) -> Self {
        Self { rows: 0, columns, values: [[0.0; MAX]; MAX] }
    }

    /// Adds a row with `values` in every `step`th column from `first`.
    const fn push(&mut self, values: &[f64], first: usize, step: usize) {
        count!(index in 0, values.len() => if values[index] != 0.0 {
            self.values[self.rows][first + index * step] = values[index];
        });
        self.rows += 1;
    }

    const fn squared_norm(&self, row: usize) -> f64 {
        let mut sum = 0.0;
        count!(column in 0, self.columns => sum += self.values[row][column] * self.values[row][column]);
        sum
    }
}

/// The three matrices, each with a row for every point.
#[derive(Clone, Copy)]
pub(super) struct Matrices {
    pub input: Matrix,
    pub filter: Matrix,
    pub output: Matrix,
}

impl Matrices {
    /// For tiles of `outputs` and a kernel of `taps`. If `whole`, the tile is the entire axis,
    /// between two zeros of padding.
    pub const fn new(outputs: usize, taps: usize, stride: usize, whole: bool) -> Self {
        let span = (outputs - 1) * stride + taps;
        let mut all = Self {
            input: Matrix::new(span),
            filter: Matrix::new(taps),
            output: Matrix::new(outputs),
        };
        if whole {
            assert!(outputs == 2 && taps == 3 && stride == 1);
            // Karatsuba's product of a 2×2 Toeplitz matrix and a vector.
            all.push([&[0.0, 1.0, 1.0], &[0.0, 1.0], &[1.0, 1.0]], 0, 1);
            all.push([&[0.0, 0.0, 1.0], &[0.0, -1.0, 1.0], &[1.0]], 0, 1);
            all.push([&[0.0, 1.0], &[1.0, -1.0], &[0.0, 1.0]], 0, 1);
            return all;
        }
        count!(phase in 0, stride => all.push_phase(outputs, (taps - phase).div_ceil(stride), phase, stride));
        all
    }

    /// The mean square of an output's rounding error, relative to that of the direct sum.
    pub const fn noise(&self) -> f64 {
        let mut sum = 0.0;
        count!(point in 0, self.input.rows => {
            sum += self.input.squared_norm(point) * self.filter.squared_norm(point) * self.output.squared_norm(point);
        });
        sum / (self.filter.columns * self.output.columns) as f64
    }

    const fn push(&mut self, [input, filter, output]: [&[f64]; 3], phase: usize, stride: usize) {
        self.input.push(input, phase, stride);
        self.filter.push(filter, phase, stride);
        self.output.push(output, 0, 1);
    }

    const fn push_phase(&mut self, outputs: usize, taps: usize, phase: usize, stride: usize) {
        let points = outputs + taps - 1;
        if taps == 1 || outputs == 1 {
            count!(point in 0, points => self.push([&unit(point), &unit(point % taps), &unit(point % outputs)], phase, stride));
            return;
        }
        // Points in pairs of opposite sign give rows that share their work; the last point is
        // infinity.
        let finite: &[f64] = match points - 1 {
            2 => &[0.0, 1.0],
            3 => &[1.0, -1.0, 0.0],
            4 => &[1.0, -1.0, 0.5, -0.5],
            5 => &[0.625, -0.625, 1.5, -1.5, 0.0],
            6 => &[1.0, -1.0, 2.0, -2.0, 0.5, -0.5],
            7 => &[1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 0.0],
            _ => panic!("too many points"),
        };
        count!(point in 0, finite.len() => {
            let (basis, at) = (with_roots(finite, point), finite[point]);
            let mut value = 0.0;
            count!(power in 0, MAX => value += basis[power] * powers(at, MAX, 1.0)[power]);
            self.push([&basis, &powers(at, taps, 1.0 / value), &powers(at, outputs, 1.0)], phase, stride);
        });
        self.push([&with_roots(finite, MAX), &unit(taps - 1), &unit(outputs - 1)], phase, stride);
    }
}

const fn unit(index: usize) -> [f64; MAX] {
    let mut row = [0.0; MAX];
    row[index] = 1.0;
    row
}

/// `first`, `first · base`, and so on for `count` terms.
const fn powers(base: f64, count: usize, first: f64) -> [f64; MAX] {
    let mut row = [0.0; MAX];
    row[0] = first;
    count!(power in 1, count => row[power] = row[power - 1] * base);
    row
}

/// The coefficients, from the constant up, of the monic polynomial with all `roots` but the
/// `skipped`.
const fn with_roots(roots: &[f64], skipped: usize) -> [f64; MAX] {
    let mut product = unit(0);
    count!(root in 0, roots.len() => if root != skipped {
        let before = product;
        product[0] *= -roots[root];
        count!(power in 1, MAX => product[power] = before[power - 1] - roots[root] * before[power]);
    });
    product
}

/// A matrix as a sparser one between butterflies, which turn neighbours `(a, b)` into `(a + b, a −
/// b)`.
#[derive(Clone, Copy)]
pub(super) struct Program {
    /// The inputs that form a butterfly with the next.
    pub before: [bool; MAX],
    pub matrix: Matrix,
    /// The outputs that form a butterfly with the next.
    pub after: [bool; MAX],
}

impl Program {
    pub const fn new(mut matrix: Matrix) -> Self {
        let mut after = [false; MAX];
        count!(row in 1, matrix.rows => {
            let (a, b) = (matrix.values[row - 1], matrix.values[row]);
            let mut mirrored = row < 2 || !after[row - 2];
            count!(column in 0, MAX => mirrored &= a[column].abs() == b[column].abs());
            after[row - 1] = mirrored;
            count!(column in 0, MAX => if mirrored {
                matrix.values[row - 1][column] = (a[column] + b[column]) / 2.0;
                matrix.values[row][column] = (a[column] - b[column]) / 2.0;
            });
        });
        Self { before: [false; MAX], matrix, after }
    }

    pub const fn transposed(self) -> Self {
        let mut matrix = Matrix { rows: self.matrix.columns, ..Matrix::new(self.matrix.rows) };
        count!(row in 0, MAX => count!(column in 0, MAX => matrix.values[row][column] = self.matrix.values[column][row]));
        Self { before: self.after, matrix, after: self.before }
    }

    /// The column with which the sum of `row` starts: one that needs no multiplication, if there is
    /// one.
    pub const fn lead(&self, row: usize) -> usize {
        let (values, mut lead) = (self.matrix.values[row], 0);
        count!(column in 0, MAX => if values[column] == 1.0 || values[lead] == 0.0 { lead = column });
        lead
    }

    /// Whether `column` adds a further term to the sum of `row`.
    pub const fn follows(&self, row: usize, column: usize) -> bool {
        self.matrix.values[row][column] != 0.0 && column != self.lead(row)
    }
}
