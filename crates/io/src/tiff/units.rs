//! Lengths and times in the units that files name.

fn positive(value: f64) -> Option<f64> {
    (value.is_finite() && value > 0.0).then_some(value)
}

/// A positive length in micrometres. Inches are left out: they are a printer's dpi.
pub(super) fn micrometres(value: f64, unit: &str) -> Option<f64> {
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
pub(super) fn seconds(value: f64, unit: &str) -> Option<f64> {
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
pub(super) fn alike(a: f64, b: f64) -> bool {
    (a - b).abs() <= 0.01 * a
}

/// The side of a pixel, which an oblong one does not have.
pub(super) fn square_side(width: Option<f64>, height: Option<f64>) -> Option<f64> {
    width.filter(|&width| height.is_none_or(|height| alike(width, height)))
}
