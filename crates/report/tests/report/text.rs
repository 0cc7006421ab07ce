use bactolens_core::Dataset;
use bactolens_learn::{Answer, Grouping, Scores};
use bactolens_report::{
    Block, Colour, Headline, Mark, Picture, Plot, Report, Series, Table, Width, bar_chart,
    confusion_matrix,
};
use ndarray::Array2;

use crate::{elements, page, parse, texts};

/// The scores of a model of sorted `classes`, from pairs of a true label and a guess.
fn scores(classes: &[String], cases: &[(&str, usize)], split: &str) -> Scores {
    let labels: Vec<&str> = cases.iter().map(|case| case.0).collect();
    let data = Dataset::new(vec![(); cases.len()], &labels, &vec![""; cases.len()]).unwrap();
    let answer = |&(_, guess): &(&str, usize)| {
        Answer::new((0..classes.len()).map(|class| f64::from(class == guess)).collect(), false)
    };
    let answers: Vec<_> = cases.iter().map(answer).collect();
    Scores::new(classes, &answers, &data, split, Grouping::Experiment).unwrap()
}

#[test]
fn text_stays_text_wherever_it_is_put() {
    let text = r#"<em a="b">R&D</em> "µ" onload="x"#;
    let picture = Picture::new(text, Array2::zeros((4, 4)).view())
        .mark(Mark::point([1.0, 1.0], Colour::Sky).label(text))
        .key(Colour::Sky, text);
    let plot =
        Plot::new(text, text, text).series(Series::new(text, [])).series(Series::new("b", []));
    let scores = scores(&[text.to_owned(), "b".to_owned()], &[(text, 0), ("b", 1)], text);
    let blocks = [
        Block::paragraph(text),
        Block::code(text),
        Block::warning(text),
        Block::simulated(text),
        Block::headlines([Headline::new(text, text).detail(text)]),
        Block::collapsed(text, [bar_chart(text, [(text, 1.0)])]),
        Block::grid(Width::Half, [picture.into(), plot.into()]),
        Table::new([text], vec![[text]; 101]).also_in(text).into(),
        Block::from(&scores),
    ];
    let mut report = Report::new(text, text);
    let html = report.section(text, blocks).section("b", []).section("c", []).to_string();
    let page = parse(&html);
    assert!(elements(&page, "em").is_empty() && elements(&page, "script").is_empty());
    for tag in
        ["h1", "h2", "a", "p", "pre", "dt", "summary", "figcaption", "li", "text", "th", "td"]
    {
        assert!(texts(&page, tag).iter().any(|found| found == text), "{tag}");
    }
    assert_eq!(elements(&page, "img")[0].attribute("alt"), Some(text));
    let attributes = page.descendants().flat_map(|node| node.attributes());
    for address in attributes.filter(|attribute| ["src", "href"].contains(&attribute.name())) {
        assert!(address.value().starts_with("data:") || address.value().starts_with('#'));
    }
}

#[test]
fn a_long_table_is_cut_only_if_a_file_holds_the_rest() {
    let table = Table::new(["Trap"], (0..250).map(|trap| [trap]));
    assert_eq!(texts(&parse(&page(table.clone())), "td").len(), 250);
    let html = page(table.also_in("traps.csv"));
    assert_eq!(texts(&parse(&html), "td").len(), Table::SHOWN);
    assert!(html.contains("The first 100 of 250 rows. All are in traps.csv."));
}

#[test]
fn the_scores_state_their_split_intervals_and_warnings() {
    let classes = ["a", "b"].map(String::from);
    let scores = scores(&classes, &[("a", 0), ("a", 0), ("a", 1), ("c", 1)], "June's experiment");
    let html = page(&scores);
    for expected in ["June's experiment", "50.0%<small>15.0–85.0%", "counted as wrong: c."] {
        assert!(html.contains(expected), "{expected}");
    }
    assert!(!html.contains("NaN"));
    let matrix = page(confusion_matrix(&scores));
    assert_eq!(texts(&parse(&matrix), "tr"), ["a21", "b00", "c01", "ab"]);
}

#[test]
fn many_classes_give_the_commonest_mistakes_in_place_of_a_matrix() {
    let classes: Vec<String> = (10..60).map(|class| format!("c{class}")).collect();
    let scores = scores(&classes, &[("c10", 0), ("c10", 1), ("c12", 3), ("c12", 3)], "");
    let html = page(confusion_matrix(&scores));
    assert_eq!(texts(&parse(&html), "td"), ["c12", "c13", "2", "c10", "c11", "1"]);
}
