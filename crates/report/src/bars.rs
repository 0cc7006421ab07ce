//! Bar charts.

use crate::html::{Text, each, figure};
use crate::{Block, Colour};

/// One horizontal bar from zero for each name and amount, in the order given.
pub fn bar_chart(title: &str, bars: impl IntoIterator<Item = (impl AsRef<str>, f64)>) -> Block {
    let bars: Vec<_> = bars.into_iter().collect();
    let longest = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
    let rows = each(&bars, |(name, amount)| {
        // The longest bar leaves room for its number.
        let length = (85.0 * amount / longest).max(0.0);
        let bar = format!(r#"<i style="width:{length:.1}%;background:{}"></i>"#, Colour::Blue);
        format!("<dt>{}</dt><dd>{bar}{}</dd>", Text(name.as_ref()), number(*amount))
    });
    figure(title, &format!(r#"<dl class="bars">{rows}</dl>"#), &[])
}

/// A number without needless zeros, to about four significant digits.
fn number(value: f64) -> String {
    let magnitude = value.abs().log10().floor();
    if !(-5.0..9.0).contains(&magnitude) {
        return if value == 0.0 { "0".to_owned() } else { format!("{value:.2e}") };
    }
    let scale = 10f64.powf((3.0 - magnitude).max(0.0));
    ((value * scale).round() / scale).to_string()
}
