//! `predict --watch`.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use bactolens::core::{MemoryStack, PlaneIndex, Source};
use bactolens::io::write_stack;
use bactolens::sim::chip::{Experiment, Settings, Species};

use crate::Bench;

/// Waits for the watch's `sample.json` to count this many frames.
fn wait_for(bench: &Bench, frames: usize) {
    let start = Instant::now();
    while !bench.path("live/sample.json").exists()
        || bench.json("live/sample.json")["frames"] != frames
    {
        assert!(start.elapsed() < Duration::from_secs(120), "frame {frames} never showed");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn a_watch_waits_for_whole_frames_declares_the_species_and_ends_as_offline() {
    let bench = Bench::new();
    bench.ok("simulate chip --traps 10 --frames 4 --pixel-size 0.13 --experiments 12 --no-stains \
              --species P.aeruginosa,S.aureus --out raw");
    let recipe = "base = 'traps-small'\nclips = { frames = 3, window = 3 }\ntraining = { epochs = 3, min_steps = 80 }";
    bench.write("quick.toml", recipe);
    bench.ok("train raw/truth.csv --recipe quick.toml --out model");

    let settings = Settings {
        traps: 16,
        frames: 8,
        pixel_size_um: 0.13,
        species: vec![Species::SAureus],
        ..Settings::default()
    };
    let chip = Experiment::new(settings, 77).unwrap();
    let movie = chip.position(0).unwrap();
    let file = |frame: usize| {
        let pixels = movie.plane(PlaneIndex::new(frame, 0)).unwrap().to_f32();
        let shape = (1, 1, 1, pixels.nrows(), pixels.ncols());
        let stack = MemoryStack::new(pixels.into_shape_with_order(shape).unwrap());
        write_stack(&stack.with_calibration(movie.info().calibration), bench.path("next.tif"))
            .unwrap();
        std::fs::read(bench.path("next.tif")).unwrap()
    };
    let put = |frame: usize, bytes: &[u8]| {
        std::fs::write(bench.path(&format!("scope/t{frame}.tif")), bytes).unwrap()
    };
    std::fs::create_dir(bench.path("scope")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bactolens"));
    command.args("predict model --watch scope --idle 8 --error-rate 0.3 --out live".split(' '));
    let watch = command
        .current_dir(&bench.0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();

    let (first, second) = (file(0), file(1));
    put(0, &first);
    put(1, &second[..second.len() / 2]);
    wait_for(&bench, 1);
    std::thread::sleep(Duration::from_secs(1));
    let report = bench.read("live/report.html");
    assert!(report.contains("http-equiv=\"refresh\"") && report.contains("t1.tif"));
    assert_eq!(bench.json("live/sample.json")["frames"], 1);
    (1..8).for_each(|frame| put(frame, &file(frame)));

    let output = watch.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let sample = bench.json("live/sample.json");
    assert_eq!(
        (&sample["declared"], &sample["frames"]),
        (&"S. aureus".into(), &8.into()),
        "{output:?}"
    );
    assert!(!bench.read("live/report.html").contains("http-equiv=\"refresh\""));
    bench.ok("predict model scope --out offline");
    let tables = ["live/predictions.csv", "offline/predictions.csv"];
    for column in ["input", "position", "trap", "occupied", "label", "best_guess"] {
        assert_eq!(bench.column(tables[0], column), bench.column(tables[1], column));
    }
    let [live, offline] = tables.map(|table| bench.numbers(table, "probability"));
    assert!(live.iter().zip(offline).all(|(live, offline)| (live - offline).abs() < 1e-3));

    put(8, &second[..99]);
    bench.fails("predict model --watch scope --idle 1 --out cut", &["t8.tif"]);
    bench.fails("predict model --watch scope --error-rate 5", &["error rate is 5"]);
    bench.fails("predict model --watch nowhere", &["nowhere"]);
}
