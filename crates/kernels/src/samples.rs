//! Work on a few samples of a batch at a time, so that their maps stay in cache from layer to
//! layer.

use std::sync::OnceLock;

use burn::backend::DispatchTensor;

use crate::graph::Operand;
use crate::map::Map;
use crate::simd::InstructionSet;
use crate::threads::{self, parallel, part};

/// Cuts the batch `x` into `parts`, gives each to `work`, and joins the results. For inference
/// only.
///
/// Where the parts divide evenly, each thread takes its own, and the kernels that it calls use no
/// others.
pub fn by_samples(
    x: &DispatchTensor,
    parts: usize,
    work: &(dyn Fn(DispatchTensor) -> DispatchTensor + Sync),
) -> Option<DispatchTensor> {
    let x = Operand::from_dispatch(x.clone()).filter(|x| !x.is_autodiff())?;
    let batch = x.shape().first().copied().filter(|batch| (1..=*batch).contains(&parts))?;
    let (isa, threads) = (InstructionSet::current(), threads::count());
    let results = vec![OnceLock::new(); parts];
    let task = |index: usize| {
        let samples = part(batch, parts, index);
        let own = x.constant(x.value.narrow(0, samples.start, samples.len())).into_dispatch();
        results[index].get_or_init(|| Operand::from_dispatch(isa.scope(|| work(own))));
    };
    if parts.is_multiple_of(threads) || parts >= 8 * threads {
        parallel(parts, &task);
    } else {
        (0..parts).for_each(task);
    }
    let results: Option<Vec<_>> = results.into_iter().map(|result| result.into_inner()?).collect();
    Some(x.constant(joined(&results?)?.tensor).into_dispatch())
}

/// The samples of all `parts`, if they are alike.
fn joined(parts: &[Operand]) -> Option<Map> {
    let mut form = parts.first()?.natural_form()?;
    let import = |part: &Operand| {
        form.batch = *part.shape().first()?;
        (part.shape() == form.shape()).then(|| Map::import(&part.value, form))
    };
    let maps = parts.iter().map(import).collect::<Option<Vec<_>>>()?;
    let mut starts = vec![0];
    maps.iter().for_each(|map| starts.push(starts[starts.len() - 1] + map.form.pixels()));
    form.batch = maps.iter().map(|map| map.form.batch).sum();
    Some(Map::from_pixels(form, 1, &|pixels, output| {
        for (map, &start) in maps.iter().zip(&starts) {
            let own = pixels.start.max(start)..pixels.end.min(start + map.form.pixels());
            if !own.is_empty() {
                let values = map.pixels(own.start - start..own.end - start);
                output[(own.start - pixels.start) * form.pitch..][..values.len()]
                    .copy_from_slice(values);
            }
        }
    }))
}
