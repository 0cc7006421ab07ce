//! `traps`, on good and bad input.

use bactolens::core::{MemoryStack, PlaneIndex, Sample};
use bactolens::io::{open, write_stack};
use ndarray::{Array2, Axis, s};

use crate::Bench;

fn save(bench: &Bench, name: &str, image: Array2<u16>) {
    let image = image.insert_axis(Axis(0)).insert_axis(Axis(0)).insert_axis(Axis(0));
    write_stack(&MemoryStack::new(image), bench.path(name)).unwrap();
}

/// Saves the simulated movie as `folder/t0.tif` and so on, changed by `change`.
fn save_frames(bench: &Bench, folder: &str, change: impl Fn(usize, Array2<u16>) -> Array2<u16>) {
    let stack = open(bench.path("raw/images/pos000.ome.tif")).unwrap().stack(0).unwrap();
    for frame in 0..4 {
        let plane = stack.plane(PlaneIndex::new(frame, 0)).unwrap();
        let image = change(frame, u16::view(&plane).unwrap().to_owned());
        save(bench, &format!("{folder}/t{frame}.tif"), image);
    }
}

#[test]
fn tables_stacks_and_report_match_the_simulation() {
    let bench = Bench::with_chip("--positions 2 --fluorescence");
    assert!(bench.ok("traps raw/images --out out").contains("16 traps at 2 positions"));
    for column in ["position", "trap"] {
        assert_eq!(bench.column("out/traps.csv", column), bench.column("raw/truth.csv", column));
    }
    let places = bench.numbers("out/traps.csv", "x").into_iter();
    assert!(places.zip(bench.numbers("raw/truth.csv", "x")).all(|(a, b)| (a - b).abs() < 2.0));
    let loaded = bench.column("raw/truth.csv", "label").into_iter();
    let loaded: Vec<_> = loaded.map(|label| (label != "empty").to_string()).collect();
    assert_eq!(bench.column("out/traps.csv", "occupied"), loaded);
    assert_eq!(bench.numbers("out/frames.csv", "dx")[..].iter().step_by(4).sum::<f64>(), 0.0);
    assert_eq!(bench.numbers("out/growth.csv", "extent_px").len(), 16 * 4);

    for path in bench.column("out/traps.csv", "path") {
        let stack = open(bench.path("out").join(path)).unwrap().stack(0).unwrap();
        let info = stack.info();
        assert_eq!((info.shape.frames, info.shape.channels), (4, 2));
        assert_eq!(info.calibration.pixel_size_um, Some(0.13));
    }
    let report = bench.read("out/report.html");
    assert!(
        report.contains("Simulated") && report.contains("Trap 7") && !report.contains("src=\"http")
    );
}

#[test]
fn each_bad_position_is_named_and_the_good_one_is_analysed() {
    let bench = Bench::with_chip("");
    save_frames(&bench, "in/a_gap", |_, image| image);
    std::fs::remove_file(bench.path("in/a_gap/t2.tif")).unwrap();
    save(&bench, "in/b_blank/only.tif", Array2::from_elem((200, 300), 9));
    save_frames(
        &bench,
        "in/c_dark",
        |frame, image| if frame == 1 { image.mapv(|_| 0) } else { image },
    );
    save_frames(&bench, "in/d_sizes", |frame, image| image.slice(s![frame / 3.., ..]).to_owned());
    let movie = std::fs::read(bench.path("raw/images/pos000.ome.tif")).unwrap();
    bench.write("in/e_short/movie.tif", &movie[..movie.len() / 2]);

    let said =
        ["a_gap", "frame 2", "only.tif", "blank", "d_sizes/t3.tif", "movie.tif", "cut short"];
    bench.fails("traps in --out out", &said);
    assert_eq!(bench.column("out/traps.csv", "position"), ["2"; 8]);
    assert_eq!(bench.column("out/frames.csv", "usable"), ["true", "false", "true", "true"]);
    assert_eq!(bench.column("out/growth.csv", "extent_px")[1], "");
    assert_eq!(bench.path("out/stacks").read_dir().unwrap().count(), 8);
    assert!(bench.read("out/report.html").contains("Not analysed"));
}
