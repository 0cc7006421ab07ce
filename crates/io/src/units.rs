//! Lengths and times in the units that files name.

pub(crate) fn positive(value: f64) -> Option<f64> {
    (value.is_finite() && value > 0.0).then_some(value)
}

/// A positive length in micrometres. Inches are left out: they are a printer's dpi.
pub(crate) fn micrometres(value: f64, unit: &str) -> Option<f64> {
    positive(match unit.trim().to_lowercase().trim_end_matches('s') {
        "nm" | "nanometer" | "nanometre" => value / 1e3,
        // U+FFFD is what remains of a micro sign in a legacy encoding.
        "µm" | "μm" | "\\u00b5m" | "\u{fffd}m" | "um" | "micron" | "micrometer" | "micrometre" => {
            value
        }
        "mm" | "millimeter" | "millimetre" => value * 1e3,
        "cm" | "centimeter" | "centimetre" => value * 1e4,
        "m" | "meter" | "metre" => value * 1e6,
        _ => return None,
    })
}

/// A positive time in seconds.
pub(crate) fn seconds(value: f64, unit: &str) -> Option<f64> {
    positive(match unit.trim().to_lowercase().as_str() {
        "ns" => value / 1e9,
        "µs" | "μs" | "\\u00b5s" | "us" => value / 1e6,
        "ms" | "msec" | "millisecond" | "milliseconds" => value / 1e3,
        "s" | "sec" | "secs" | "second" | "seconds" => value,
        "min" | "mins" | "minute" | "minutes" => value * 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => value * 3600.0,
        "d" | "day" | "days" => value * 86_400.0,
        _ => return None,
    })
}

/// Whether two lengths differ by less than one part in a hundred.
pub(crate) fn alike(a: f64, b: f64) -> bool {
    (a - b).abs() <= 0.01 * a
}

/// The side of a pixel, which an oblong one does not have.
pub(crate) fn square_side(width: Option<f64>, height: Option<f64>) -> Option<f64> {
    width.filter(|&width| height.is_none_or(|height| alike(width, height)))
}

/// The usual step between the frames' times, or the planned one if the microscope kept to it.
pub(crate) fn frame_interval_s(planned: Option<f64>, times: &[f64]) -> Option<f64> {
    let measured = median(times.windows(2).map(|pair| pair[1] - pair[0]).collect());
    let is_kept = |planned: &f64| measured.is_none_or(|it| (it - planned).abs() <= 0.05 * planned);
    planned.and_then(positive).filter(is_kept).or(measured)
}

/// The middle one of some steps, if it is positive.
pub(crate) fn median(mut steps: Vec<f64>) -> Option<f64> {
    steps.sort_by(f64::total_cmp);
    positive(*steps.get(steps.len() / 2)?)
}

/// The times if each of so many frames has one and they go forward, else none.
pub(crate) fn frame_times(times: impl IntoIterator<Item = Option<f64>>, frames: usize) -> Vec<f64> {
    let finite = times.into_iter().map(|time| time.filter(|time| time.is_finite()));
    let times: Vec<f64> = finite.collect::<Option<_>>().unwrap_or_default();
    let goes_forward = times.is_sorted() && (frames == 1 || times.first() < times.last());
    if times.len() == frames && goes_forward { times } else { Vec::new() }
}

/// A stage position, if both its coordinates are known.
pub(crate) fn stage(x: Option<f64>, y: Option<f64>) -> Option<[f64; 2]> {
    Some([x?, y?]).filter(|place| place.iter().all(|value| value.is_finite()))
}
