//! `traps --model`, and `train`, `evaluate`, `predict` and `export` for segmenters.

use bactolens::core::MemoryStack;
use bactolens::io::{open, write_stack};
use ndarray::Array5;

use crate::Bench;

/// A simulated chip in `raw`, its traps and their masks in `cut`, and recipes for short trainings.
fn with_masks() -> Bench {
    let bench = Bench::with_chip("--frame-interval 1200");
    bench.ok("traps raw/images --model phase --out cut");
    for (file, base) in [("traps.toml", "masks-phase"), ("images.toml", "masks-small")] {
        let training = "epochs = 1\nmin_steps = 100\nbatch_size = 4";
        bench.write(file, format!("base = '{base}'\n[training]\n{training}"));
    }
    bench
}

#[test]
fn the_bundled_segmenter_finds_the_occupied_traps_and_writes_their_masks() {
    let bench = with_masks();
    let occupied = bench.column("raw/truth.csv", "label").into_iter().map(|label| label != "empty");
    let occupied: Vec<String> = occupied.map(|occupied| occupied.to_string()).collect();
    assert_eq!(bench.column("cut/traps.csv", "occupied"), occupied);
    assert_eq!(bench.path("cut/masks").read_dir().unwrap().count(), 8);
    assert!(bench.read("cut/report.html").contains("The masks of frame 3"));

    bench.ok("evaluate cut/stacks --masks cut/masks --model phase --out same");
    assert!(bench.json("same/scores.json")["iou"].as_f64().unwrap() > 0.999);
}

#[test]
fn one_segmenters_masks_train_another() {
    let bench = with_masks();
    bench.ok("train cut/stacks --masks cut/masks --recipe traps.toml --out second");
    bench.ok("simulate chip --seed 9 --traps 8 --frames 2 --frame-interval 1200 --pixel-size 0.13 --out new");
    bench.ok("traps new/images --model phase --out first");
    let said = bench.ok("evaluate first/stacks --masks first/masks --model second --out scores");
    assert!(
        said.contains("simulated trap images; a test set that the model has not seen"),
        "{said}"
    );
    assert!(bench.json("scores/scores.json")["iou"].as_f64().unwrap() > 0.6, "{said}");
    assert_eq!(bench.column("scores/overlaps.csv", "iou").len(), 8 * 2);
    let said = bench.ok("evaluate cut/stacks --masks cut/masks --model second --out seen");
    assert!(said.contains("no held-out set"), "{said}");

    bench.ok("traps new/images --model second --out again");
    bench.ok("export second second.onnx");
    bench.fails("predict second new/images", &["traps --model"]);
}

#[test]
fn a_segmenter_of_whole_images_is_cross_validated_and_serves_traps_too() {
    let bench = with_masks();
    bench.write(
        "any.toml",
        bench.read("images.toml").replace("[training]", "channel = 0\n[training]"),
    );
    let data = "cut/stacks --masks cut/masks --recipe any.toml";
    let said = bench.ok(&format!("evaluate {data} --folds 2 --out folds"));
    assert!(said.contains("2-fold cross-validation by file"), "{said}");
    bench.ok(&format!("train {data} --out model"));

    bench.ok("predict model raw/images --out whole");
    assert_eq!(bench.column("whole/predictions.csv", "frame"), ["0", "1", "2", "3"]);
    bench.ok("traps raw/images --model model --out measured");

    // Masks that lie over whole frames are cut with the traps.
    let shape = open(bench.path("whole/masks")).unwrap().stack(0).unwrap().info().shape;
    let bands = Array5::from_shape_fn(shape.to_array(), |(_, _, _, row, _)| (row / 20 % 2) as u8);
    write_stack(&MemoryStack::new(bands), bench.path("drawn/pos000_mask.tif")).unwrap();
    let said = bench.ok("train raw/images --masks drawn --recipe traps.toml --out traps");
    assert!(said.contains("32 trap images"), "{said}");
}

#[test]
fn mistakes_are_named() {
    let bench = with_masks();
    bench.fails("train cut/stacks --recipe traps.toml --out model", &["--masks"]);
    bench.fails(
        "train cut/stacks --masks cut/masks --recipe traps-small --out model",
        &["segmenters"],
    );
    bench.fails("train --masks raw/images --out model", &["raw/images", "a_mask.tif"]);
    bench.write("pairs.csv", "path,mask\nraw/images,cut/masks/pos000_trap000.ome.tif");
    bench.fails(
        "train pairs.csv --masks --out model",
        &["trap000", "expected its image's 4 frames"],
    );
    bench.fails("traps raw/images --model pairs.csv", &["pairs.csv"]);
    assert!(!bench.path("model").exists());
}
