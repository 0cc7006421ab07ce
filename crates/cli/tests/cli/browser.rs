//! Every kind of report, in headless Chromium.

use std::process::Command;

use crate::Bench;

/// Counts, over all its frames, the pages that show, the pictures, and all that is amiss.
const SCRIPT: &str = r#"<script>
onload = () => {
  const pages = Array.from(document.querySelectorAll("iframe"), frame => frame.contentWindow);
  const pictures = pages.flatMap(page => Array.from(page.document.images));
  document.body.textContent = JSON.stringify({
    shown: pages.filter(page => page.document.querySelector("main h2")).length,
    pictures: pictures.length,
    broken: pictures.filter(picture => !picture.naturalWidth).length,
    requests: pages.flatMap(page => page.performance.getEntriesByType("resource")).length,
    too_wide: pages.filter(page => page.document.body.scrollWidth > page.innerWidth).length,
  });
};
</script>"#;

/// What the script counts in these folders' reports, and what the browser's console says.
fn load(bench: &Bench, folders: &[&str]) -> (serde_json::Value, Vec<String>) {
    let frames =
        folders.iter().map(|it| format!("<iframe width=900 src={it}/report.html></iframe>"));
    bench.write("all.html", format!("<!DOCTYPE html>{SCRIPT}<body>{}", String::from_iter(frames)));
    let flags = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync \
                 --disable-background-networking --disable-component-update --user-data-dir=browser \
                 --allow-file-access-from-files --enable-logging=stderr --dump-dom";
    let mut command = Command::new("chromium");
    command.args(flags.split_whitespace()).arg(bench.path("all.html")).current_dir(&bench.0);
    let output = command.output().expect("chromium is installed");
    let [page, log] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    let body = page.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>"));
    let console = log.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned);
    (serde_json::from_str(body.expect(&log).0).unwrap(), console.collect())
}

#[test]
#[ignore = "needs Chromium"]
fn tool_chromium_shows_every_report_without_errors_or_requests() {
    let bench = Bench::with_chip("--positions 2 --treated 1");
    bench.ok("simulate cube --rows 200 --cols 200 --colonies 24 --plates 3 --out cube");
    bench.ok("simulate plate --size 800 --out dish");
    bench.ok("simulate colonies --strains 3 --replicates 2 --batches 3 --out close");
    bench.ok("simulate cells --images 1 --out slide");
    bench.write("model", include_bytes!("stored/traps.safetensors"));
    let study = "title = 'Study'\nseeds = 2\nmetrics = ['accuracy']\nrecipe.base = 'turra-svm'\ndata.path = 'cube/truth.csv'\n\
                 axes.share = { key = 'train_share', values = [0.5, 1.0] }";
    bench.write("study.toml", study);
    let reports = [
        ("traps", "traps raw/images --model phase"),
        ("label", "label raw/images"),
        ("rates", "rates raw/images --treatments raw/treatments.csv"),
        ("predict", "predict model raw/images"),
        ("watch", "predict model --watch raw/images --idle 1"),
        ("signatures", "signatures cube/images"),
        ("evaluate", "evaluate cube/truth.csv --recipe turra-svm"),
        ("plates", "plates dish/images"),
        ("morphology", "morphology close/truth.csv"),
        ("strains", "evaluate close/truth.csv --recipe rattray-svm-metrics"),
        ("cells", "cells slide/images"),
        ("outlines", "evaluate slide/images --masks slide/masks --model cells"),
        ("study", "study study.toml"),
    ];
    reports.iter().for_each(|(out, line)| drop(bench.ok(&format!("{line} --out {out}"))));

    let (counts, console) = load(&bench, &reports.map(|(out, _)| out));
    assert_eq!(console, [""; 0]);
    assert_eq!(counts["shown"], reports.len());
    assert!(counts["pictures"].as_u64().unwrap() > 20);
    assert_eq!([&counts["broken"], &counts["requests"], &counts["too_wide"]], [0, 0, 0]);

    // The same check does notice a page that asks for another file.
    let asking = bench.read("rates/report.html").replace("<main>", "<main><img src=other.png>");
    bench.write("asking/report.html", asking);
    let (counts, console) = load(&bench, &["asking"]);
    assert!(counts["broken"] == 1 && console[0].contains("other.png"));
}
