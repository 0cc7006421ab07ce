//! Pooling, resizing, attention and the other layers without a convolution.

use bactolens_kernels::{self as kernels, Resampling, Window};
use burn::tensor::ops::{AvgPoolOptions, InterpolateMode, InterpolateOptions, MaxPoolOptions};
use burn::tensor::{Device, Tensor, activation, module};
use proptest::array::uniform2;
use proptest::prelude::*;

use crate::check::{assert_agree, assert_agree_on, cases};

fn shape() -> impl Strategy<Value = [usize; 4]> {
    [1..4_usize, 1..50, 4..30, 4..30]
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn pooling(
        shape in shape(),
        kernel in uniform2(1..5_usize),
        stride in uniform2(1..4_usize),
        padded: bool
    ) {
        let padding = kernel.map(|size| size / 2 * usize::from(padded));
        let window = Window::new(kernel, stride, padding);
        assert_agree(|inputs, fast| {
            let (x, options) = (
                inputs.learned(shape),
                MaxPoolOptions::new(kernel).with_stride(stride).with_padding(padding),
            );
            if fast {
                kernels::max_pool(&x, window).unwrap()
            } else {
                module::max_pool2d(x, options)
            }
        });
        assert_agree(|inputs, fast| {
            let (x, options) = (
                inputs.learned(shape),
                AvgPoolOptions::new(kernel).with_stride(stride).with_padding(padding),
            );
            if fast {
                kernels::avg_pool(&x, window).unwrap()
            } else {
                module::avg_pool2d(x, options.with_count_include_pad(true))
            }
        });
    }

    #[test]
    fn squeeze_and_excite(shape in shape()) {
        assert_agree(|inputs, fast| {
            let (x, y) = (inputs.learned(shape), inputs.learned(shape) + 1.0);
            if fast {
                kernels::scale_channels(&x, &kernels::global_avg_pool(&y).unwrap()).unwrap()
            } else {
                x * y.mean_dim(2).mean_dim(3)
            }
        });
    }

    #[test]
    fn concatenation(
        [batch, _, rows, columns] in shape(),
        channels in prop::collection::vec(1..40_usize, 1..5)
    ) {
        assert_agree(|inputs, fast| {
            let maps: Vec<_> = channels
                .iter()
                .map(|&channels| inputs.learned([batch, channels, rows, columns]))
                .collect();
            if fast { kernels::concat_channels(&maps).unwrap() } else { Tensor::cat(maps, 1) }
        });
    }

    #[test]
    fn resizing(shape in shape(), size in uniform2(1..50_usize)) {
        for resampling in [Resampling::Bilinear, Resampling::Bicubic, Resampling::Area] {
            assert_agree(|inputs, fast| {
                let x = inputs.learned(shape);
                let mode = match resampling {
                    _ if fast => return kernels::resize(&x, size, resampling).unwrap(),
                    Resampling::Bilinear => InterpolateMode::Bilinear,
                    Resampling::Bicubic => InterpolateMode::Bicubic,
                    Resampling::Area => return module::adaptive_avg_pool2d(x, size),
                };
                let options = InterpolateOptions::new(mode).with_align_corners(false);
                module::interpolate(x, options.with_output_size(size))
            });
        }
    }

    #[test]
    fn prelu_and_flattening(shape in shape()) {
        assert_agree_on(&Device::flex(), |inputs, fast| {
            let (x, slopes) = (inputs.fixed(shape), inputs.fixed([shape[1]]));
            if fast {
                return kernels::flatten(&kernels::prelu(&x, &slopes).unwrap()).unwrap();
            }
            activation::prelu(x, slopes).flatten(1, 3)
        });
    }

    #[test]
    fn a_batch_in_parts(
        [_, channels, rows, columns] in shape(),
        parts in 1..20_usize,
        more in 0..9_usize
    ) {
        assert_agree_on(&Device::flex(), |inputs, fast| {
            let x = inputs.fixed([parts + more, channels, rows, columns]);
            if !fast {
                return module::max_pool2d(x, MaxPoolOptions::new([2, 1]).with_stride([2, 1]));
            }
            let window = Window::new([2, 1], [2, 1], [0, 0]);
            let pool = |x| kernels::max_pool::<4>(&Tensor::from_dispatch(x), window).unwrap();
            let joined =
                kernels::by_samples(&x.into_dispatch(), parts, &|x| pool(x).into_dispatch());
            Tensor::from_dispatch(joined.unwrap())
        });
    }

    #[test]
    fn an_update_leaves_shared_tensors_as_they_were(len in 1..40_000_usize, flipped: bool) {
        assert_agree_on(&Device::flex(), |inputs, fast| {
            let [weights, gradient] = [(); 2].map(|()| inputs.fixed([len]));
            let moment = inputs.fixed([len + 3]).narrow(0, 2, len);
            let moment = if flipped { moment.flip([0]) } else { moment };
            let (new, [next]) = if fast {
                let state = (gradient.clone(), [moment.clone()]);
                let rule =
                    |weight, gradient, [moment]: [f32; 1]| (weight - moment, [moment * gradient]);
                kernels::update(weights.clone(), state, rule, |_, _, _| panic!("not served"))
            } else {
                (weights.clone() - moment.clone(), [moment.clone() * gradient.clone()])
            };
            Tensor::cat(vec![new, next, weights, gradient, moment], 0)
        });
    }

    #[test]
    fn pixel_shuffle([batch, channels, rows, columns] in shape(), factor in 1..4_usize) {
        assert_agree(|inputs, fast| {
            let x = inputs.learned([batch, channels * factor * factor, rows, columns]);
            if fast {
                return kernels::pixel_shuffle(&x, factor).unwrap();
            }
            let squares = x
                .reshape([batch, channels, factor, factor, rows, columns])
                .permute([0, 1, 4, 2, 5, 3]);
            squares.reshape([batch, channels, rows * factor, columns * factor])
        });
    }

    #[test]
    fn local_response_norm(shape in shape(), reach in 0..4_usize) {
        assert_agree(|inputs, fast| {
            let (x, size) = (inputs.learned(shape), 2 * reach + 1);
            if fast {
                return kernels::local_response_norm(&x, size, 3.0, 0.75, 2.0).unwrap();
            }
            let sums = (0..shape[1]).map(|channel| {
                let first = channel.saturating_sub(reach);
                x.clone()
                    .narrow(1, first, shape[1].min(channel + reach + 1) - first)
                    .square()
                    .sum_dim(1)
            });
            x.clone()
                / (Tensor::cat(sums.collect(), 1) * (3.0 / size as f32) + 2.0).powf_scalar(0.75)
        });
    }

    #[test]
    fn layer_norm([batch, tokens, vectors] in [1..4_usize, 1..200, 1..30]) {
        assert_agree_on(&Device::flex(), |inputs, fast| {
            let x = inputs.fixed([batch, tokens, 16 * vectors]) + 5.0;
            let (weight, bias) = (inputs.fixed([16 * vectors]), inputs.fixed([16 * vectors]));
            if fast {
                kernels::layer_norm(&x, &weight, &bias, 0.01).unwrap()
            } else {
                module::layer_norm(x, weight, Some(bias), 0.01)
            }
        });
    }

    #[test]
    fn attention(
        [batch, queries, keys, heads, vectors] in [1..3_usize, 1..220, 1..150, 1..4, 1..6]
    ) {
        assert_agree_on(&Device::flex(), |inputs, fast| {
            let width = heads * 16 * vectors;
            let query = inputs.fixed([batch, width, queries]).swap_dims(1, 2) * 10.0;
            let fused = inputs.fixed([batch, keys, 2 * width]);
            let (key, value) = (fused.clone().narrow(2, 0, width), fused.narrow(2, width, width));
            if fast {
                return kernels::attention(&query, &key, &value, heads).unwrap();
            }
            let [query, key, value] = [query, key, value].map(|x| {
                x.reshape([batch as i64, -1, heads as i64, 16 * vectors as i64]).swap_dims(1, 2)
            });
            module::attention_fallback(query, key, value, None, None, Default::default())
                .swap_dims(1, 2)
                .reshape([batch, queries, width])
        });
    }
}
