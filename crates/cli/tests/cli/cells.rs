//! `cells` and `simulate cells`, and `train`, `evaluate`, `predict` and `export` for their models.

use std::collections::BTreeSet;

use bactolens::core::{Mask, MemoryStack, PlaneIndex, SampleType};
use bactolens::imaging::gaussian_blur;
use bactolens::io::{open, write_stack};
use bactolens::segment::{Connectivity, components, distance};
use ndarray::{Array2, Array5, s};

use crate::Bench;

/// Two small simulated fields in `raw`.
fn with_cells(options: &str) -> Bench {
    let bench = Bench::new();
    bench.ok(&format!("simulate cells --images 2 --size 256 --cells 40 --out raw {options}"));
    bench
}

impl Bench {
    fn frame(&self, file: &str, frame: usize) -> (Array2<f32>, SampleType) {
        let stack = open(self.path(file)).unwrap().stack(0).unwrap();
        (stack.plane(PlaneIndex::new(frame, 0)).unwrap().to_f32(), stack.info().sample_type)
    }

    /// The number of labels in one frame of a file, which must be all from 1 to that.
    fn labels(&self, file: &str, frame: usize) -> f64 {
        let labels: BTreeSet<_> =
            self.frame(file, frame).0.iter().map(|&label| label as usize).collect();
        assert!(labels.iter().copied().eq(0..labels.len()));
        (labels.len() - 1) as f64
    }
}

#[test]
fn the_tables_agree_with_the_masks_and_the_truth_on_any_number_of_threads() {
    let bench = with_cells("--pixel-size 0.1");
    bench.ok("cells raw/images --out found");
    let (counts, truth) =
        (bench.numbers("found/counts.csv", "count"), bench.numbers("raw/truth.csv", "count"));
    assert_eq!(bench.column("found/counts.csv", "image")[1], "raw/images/field001.tif");
    for (number, (count, truth)) in counts.iter().zip(truth).enumerate() {
        assert_eq!(*count, bench.labels(&format!("found/masks/field00{number}.tif"), 0));
        assert!((count - truth).abs() <= 4.0, "{count} for {truth}");
    }
    let cells = |column| bench.numbers("found/cells.csv", column);
    let mean = |column| cells(column).iter().sum::<f64>() / counts.iter().sum::<f64>();
    assert!((mean("width_um") - 1.0).abs() < 0.1 && mean("length") > 1.5 * mean("width"));
    let [sizes, clusters] =
        ["size", "clusters"].map(|it| bench.numbers("found/cluster_sizes.csv", it));
    let in_clusters: f64 = sizes.iter().zip(clusters).map(|(size, count)| size * count).sum();
    assert_eq!(in_clusters, cells("area").len() as f64);
    assert!(sizes.iter().all(|&size| size <= 13.0) && sizes.iter().any(|&size| size > 4.0));
    assert!(bench.read("found/report.html").contains("simulated data"));
    assert!(!bench.path("found/intensities.csv").exists());

    for threads in ["1", "5"] {
        let mut again = bench.command(&format!("cells raw/images --out on{threads}"));
        assert!(again.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
        bench.assert_alike("found", &format!("on{threads}"));
    }
}

#[test]
fn a_stack_is_segmented_in_the_channel_and_the_plane_that_show_its_cells() {
    let bench = with_cells("");
    let mut stack = Array5::from_elem((2, 2, 3, 256, 256), 7.0);
    for (frame, slice) in (0..2).flat_map(|frame| (0..3).map(move |slice| (frame, slice))) {
        let image = bench.frame(&format!("raw/images/field00{frame}.tif"), 0).0;
        let blurred = gaussian_blur(image.view(), 2.0 * (2 - slice) as f32);
        stack.slice_mut(s![frame, 1, slice, .., ..]).assign(&blurred);
    }
    write_stack(&MemoryStack::new(stack), bench.path("stack.ome.tif")).unwrap();
    bench.ok("cells raw/images --out plain");
    bench.ok("cells stack.ome.tif --out found");
    let counts = bench.numbers("found/counts.csv", "count");
    assert_eq!(counts, bench.numbers("plain/counts.csv", "count"));
    assert_eq!(counts[1], bench.labels("found/masks/stack.tif", 1));
    assert_eq!(
        ["channel", "slice"].map(|it| bench.numbers("found/counts.csv", it)),
        [[1.0; 2], [2.0; 2]]
    );
    let first = bench.numbers("found/cells.csv", "intensity")[0];
    assert_eq!(bench.numbers("found/intensities.csv", "intensity")[..2], [7.0, first]);

    assert!(bench.notes("cells stack.ome.tif --channel 0 --out none").contains("No cells"));
    assert_eq!(bench.column("none/counts.csv", "flag"), ["no cells"; 2]);
    bench.fails("cells stack.ome.tif --channel 2", &["stack.ome.tif", "no channel 2"]);
    bench.fails("cells stack.ome.tif --cell-width 0", &["width in pixels is 0"]);
    bench.fails("cells stack.ome.tif --model phase", &["traps in phase contrast"]);
}

#[test]
fn more_cells_than_16_bits_hold_each_get_a_label() {
    let bench = Bench::new();
    let many = "--size 2000 --cells 70000 --largest-cluster 1000000 --cell-width 6.3";
    bench.ok(&format!("simulate cells --images 1 --shape cocci --imaging phase {many} --out raw"));
    bench.ok("cells raw/images --out found");
    let (count, truth) =
        (bench.numbers("found/counts.csv", "count")[0], bench.numbers("raw/truth.csv", "count")[0]);
    assert!(count > 65_535.0 && (count / truth - 1.0).abs() < 0.04, "{count} for {truth}");
    assert_eq!(bench.labels("found/masks/field000.tif", 0), count);
    assert_eq!(bench.frame("found/masks/field000.tif", 0).1, SampleType::U32);
}

#[test]
fn numbered_masks_adapt_the_bundled_segmenter_to_what_they_call_a_cell() {
    // Here a cell is what was a cluster of one or two, which the bundled segmenter takes apart.
    let bench = Bench::new();
    for (seed, name) in ["train", "test"].into_iter().enumerate() {
        let design = "--images 3 --size 256 --cells 70 --shape cocci --largest-cluster 2";
        bench.ok(&format!("simulate cells --seed {seed} {design} --out {name}"));
        for file in bench.files(&format!("{name}/masks")) {
            let file = format!("{name}/masks/{file}");
            // One object must be in one piece, so the gaps of a pixel are closed.
            let cells = bench.frame(&file, 0).0.mapv(|label| label as u32 > 0);
            let near = distance(&Mask(!&cells)).mapv(|distance| distance <= 1.0);
            let closed = distance(&Mask(near)).mapv(|depth| depth > 1.0) | cells;
            let joined = components(&Mask(closed), Connectivity::Four).0.mapv(|it| it as u16);
            let stack =
                MemoryStack::new(joined.into_shape_with_order((1, 1, 1, 256, 256)).unwrap());
            write_stack(&stack, bench.path(&file)).unwrap();
        }
    }
    let mut data = bactolens::Data::new(bench.path("train/truth.csv"));
    data.masks = Some(data.path.clone());
    assert_eq!(
        bactolens::Recipe::default_for(&data).unwrap(),
        bactolens::Recipe::find("cells").unwrap()
    );

    bench.ok("train train/truth.csv --masks --out mine");
    let [before, after] = ["cells", "mine"].map(|model| {
        bench.ok(&format!("evaluate test/truth.csv --masks --model {model} --out by-{model}"));
        bench.json(&format!("by-{model}/scores.json"))["f1"].as_f64().unwrap()
    });
    assert!(after > before + 0.1 && after > 0.75, "{before} and {after}");

    bench.ok("cells test/images --model mine --out found");
    bench.ok("predict mine test/images --out predicted");
    let counts = bench.numbers("found/counts.csv", "count");
    assert_eq!(counts, bench.numbers("predicted/predictions.csv", "regions"));
    assert_eq!(counts, bench.numbers("by-mine/overlaps.csv", "found"));
    bench.ok("export mine mine.onnx");
    bench.fails("traps test/images --model mine", &["masks-small"]);
}
