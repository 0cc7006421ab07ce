//! `--help` and `completions`.

use crate::Bench;

/// Every command that `line --help` leads to, with its help.
fn commands(bench: &Bench, line: &str) -> Vec<(String, String)> {
    let help = bench.ok(&format!("{line} --help"));
    let listed = help.lines().skip_while(|&it| it != "Commands:").skip(1);
    let names = listed.map_while(|it| it.split_whitespace().next()).filter(|&it| it != "help");
    let below = Vec::from_iter(names.flat_map(|name| commands(bench, &format!("{line} {name}"))));
    if below.is_empty() { vec![(line.to_owned(), help)] } else { below }
}

#[test]
fn every_command_has_an_example_and_completes() {
    let bench = Bench::new();
    let (all, script) = (commands(&bench, ""), bench.ok("completions bash"));
    assert!(all.len() > 15);
    for (line, help) in all {
        let example = help.split_once("Example").unwrap_or_default().1;
        assert!(example.contains(&format!("bactolens{line}")), "{line}");
        assert!(script.contains(line.rsplit(' ').next().unwrap()), "{line}");
    }
}
