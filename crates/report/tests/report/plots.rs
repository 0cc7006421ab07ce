use bactolens_report::{Plot, Series, bar_chart};

use crate::{elements, page, parse, texts};

/// The value and the place of each tick label of the x axis, and the place of each dot.
fn ticks_and_dots(xs: &[f64]) -> (Vec<(f64, f64)>, Vec<f64>) {
    let series = Series::new("", xs.iter().map(|&x| [x, 0.0])).dots();
    let html = page(Plot::new("", "x", "y").series(series));
    let page = parse(&html);
    let labels = elements(&page, "text").into_iter();
    let ticks = labels.filter(|label| label.attribute("text-anchor") == Some("middle")).filter_map(
        |label| Some((label.text()?.trim().parse().ok()?, label.attribute("x")?.parse().ok()?)),
    );
    let dots = elements(&page, "circle").into_iter();
    (ticks.collect(), dots.filter_map(|dot| dot.attribute("cx")?.parse().ok()).collect())
}

#[test]
fn a_point_read_off_the_axis_has_its_value_at_any_scale() {
    for step in 0..600 {
        let span = 1e-6 * 1.06f64.powi(step);
        for low in [0.0, -0.37 * span, 1234.5 * span] {
            let xs = [low, low + 0.3 * span, low + span];
            let (ticks, dots) = ticks_and_dots(&xs);
            assert!(ticks.len() >= 2 && dots.len() == 3, "{xs:?}: {ticks:?}");
            for pair in ticks.windows(2) {
                let [(a, at_a), (b, at_b)] = [pair[0], pair[1]];
                let read = a + (dots[1] - at_a) * (b - a) / (at_b - at_a);
                assert!((read - xs[1]).abs() < 0.01 * span, "{xs:?}: {ticks:?}");
            }
        }
    }
}

#[test]
fn whole_numbers_get_whole_ticks() {
    for last in 1..20 {
        let (ticks, _) = ticks_and_dots(&[0.0, f64::from(last)]);
        assert!(ticks.len() >= 2 && ticks.iter().all(|tick| tick.0.fract() == 0.0), "{ticks:?}");
    }
}

#[test]
fn empty_constant_and_broken_series_still_give_a_plot() {
    let cases: [(&[f64], usize); 6] = [
        (&[], 0),
        (&[f64::NAN, f64::INFINITY, f64::MAX], 0),
        (&[0.0], 1),
        (&[5e12, 5e12], 2),
        (&[1.0, f64::NAN, 1.0 + 1e-15], 2),
        (&[-1e40, 1e40], 2),
    ];
    for (xs, shown) in cases {
        let (ticks, dots) = ticks_and_dots(xs);
        assert_eq!((ticks.len() >= 2, dots.len()), (true, shown), "{xs:?}");
    }
}

#[test]
fn series_of_one_name_share_a_colour_and_an_entry_in_the_legend() {
    let series = ["a", "b", "a"].map(|name| Series::new(name, [[0.0, 0.0]]));
    let html = page(series.into_iter().fold(Plot::new("", "", ""), Plot::series));
    let page = parse(&html);
    assert_eq!(texts(&page, "li"), ["a", "b"]);
    let fills: Vec<_> = elements(&page, "circle").iter().map(|dot| dot.attribute("fill")).collect();
    assert!(fills[0] == fills[2] && fills[0] != fills[1]);
}

#[test]
fn bars_are_in_proportion_and_show_their_numbers() {
    let html = page(bar_chart("", [("a", 12_000.0), ("b", 6000.0), ("c", 0.123_456), ("d", 0.0)]));
    assert_eq!(texts(&parse(&html), "dd"), ["12000", "6000", "0.1235", "0"]);
    assert!(html.contains("width:85.0%") && html.contains("width:42.5%"));
}

#[test]
fn a_box_spans_the_quartiles_and_leaves_outliers_as_dots() {
    let values = vec![0.0, 10.0, 20.0, 30.0, 100.0, f64::NAN];
    let strip =
        |values| bactolens_report::Strip { name: "a".into(), series: String::new(), values };
    let html = page(bactolens_report::box_plot("", [strip(values), strip(Vec::new())]));
    let page = parse(&html);
    // The axis reaches from -2.5 to 102.5.
    let styles: Vec<_> =
        elements(&page, "u").iter().filter_map(|it| it.attribute("style")).collect();
    assert_eq!(styles, ["left:2.4%;width:28.6%", "left:11.9%;width:19.0%"]);
    assert_eq!(elements(&page, "i").len(), 1);
}
